# SPDX-License-Identifier: GPL-2.0-only OR MIT
add_library(support STATIC support/program.cpp support/service.cpp support/text.cpp)
target_link_libraries(support PUBLIC fmt::fmt CLI11::CLI11 Threads::Threads)
set_source_files_properties(support/program.cpp PROPERTIES
                            COMPILE_DEFINITIONS GPUCRYPT_VERSION="${PROJECT_VERSION}")

add_library(worker STATIC
  arena.cpp arena_file.cpp emulated_engine.cpp guest/link.cpp guest/protocol.cpp hardening.cpp
  known_answers.cpp local_link.cpp loopback.cpp module_device.cpp server.cpp standby.cpp)
target_link_libraries(worker PUBLIC support nlohmann_json::nlohmann_json)

if(HAVE_CUDA)
  add_library(cuda_engine STATIC cuda_engine.cpp resident/kernel.cu)
  target_link_libraries(cuda_engine PUBLIC ctr_xts_kernels)
else()
  add_library(cuda_engine STATIC without_cuda.cpp)
endif()
target_link_libraries(cuda_engine PUBLIC worker)

add_library(worker_options STATIC options.cpp)
target_link_libraries(worker_options PUBLIC worker)

add_executable(gpucryptd main.cpp)
target_link_libraries(gpucryptd PRIVATE cuda_engine worker_options)
