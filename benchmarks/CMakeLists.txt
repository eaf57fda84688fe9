# SPDX-License-Identifier: GPL-2.0-only OR MIT
find_library(GCRYPT gcrypt REQUIRED)
add_library(reference STATIC gcrypt.cpp openssl.cpp)
target_include_directories(reference SYSTEM PUBLIC ${OPENSSL_INCLUDE_DIR})
target_link_libraries(reference PUBLIC cuda_engine ${GCRYPT} ${CMAKE_DL_LIBS})

add_library(bench STATIC
  bench.cpp cpu_rate.cpp forecast.cpp judge.cpp load.cpp load_thread.cpp neighbour.cpp report.cpp sharing.cpp
  sweep.cpp)
target_link_libraries(bench PUBLIC reference)
if(HAVE_CUDA)
  target_sources(bench PRIVATE gpu_probes.cpp probe_kernels.cu)
else()
  target_sources(bench PRIVATE without_cuda.cpp)
endif()

if(GPUCRYPT_TESTS)
  add_executable(parity-bench parity.cpp)
  target_link_libraries(parity-bench PRIVATE bench parity ${ISAL_LIBRARY})
endif()
