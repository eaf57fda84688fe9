# SPDX-License-Identifier: GPL-2.0-only OR MIT
find_package(GTest REQUIRED)
find_package(OpenSSL 3 REQUIRED)
include(GoogleTest)

add_library(test_support STATIC
  support/lockstep_engine.cpp support/random_messages.cpp support/references.cpp
  support/vectors.cpp)
# Static, since the guest lacks it.
find_library(NETTLE NAMES libnettle.a nettle REQUIRED)
target_link_libraries(test_support PUBLIC measure OpenSSL::Crypto ${NETTLE})

add_executable(engine-tests
  unit/cells_test.cpp unit/cipher_test.cpp unit/engine_test.cpp unit/parity_test.cpp
  unit/sharing_test.cpp unit/threads_test.cpp)
target_link_libraries(engine-tests PRIVATE test_support parity ${ISAL_LIBRARY} GTest::gtest_main)
add_executable(unit-tests
  unit/arena_test.cpp unit/bench_test.cpp unit/checksum_test.cpp unit/config_test.cpp
  unit/diagnosis_test.cpp unit/policy_test.cpp unit/protocol_test.cpp unit/saving_test.cpp
  unit/standby_test.cpp unit/status_test.cpp unit/volume_test.cpp)
target_link_libraries(unit-tests PRIVATE cli GTest::gmock_main)
foreach(tests engine-tests unit-tests)
  gtest_discover_tests(${tests} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
endforeach()

if(HAVE_CUDA)
  add_executable(single-launches gpu/single_launches.cpp)
  target_link_libraries(single-launches PRIVATE test_support cuda_engine)

  add_executable(busy-gpu-tests unit/busy_gpu_test.cpp)
  target_link_libraries(busy-gpu-tests PRIVATE cuda_engine GTest::gmock_main)
  foreach(call DriverGetVersion GetDeviceCount SetDevice DeviceGetAttribute)
    target_link_options(busy-gpu-tests PRIVATE LINKER:--wrap=cuda${call})
  endforeach()
  gtest_discover_tests(busy-gpu-tests DISCOVERY_MODE PRE_TEST)
endif()

if(GPUCRYPT_SANITIZE MATCHES "fuzzer")
  foreach(subject orders handshake)
    add_executable(fuzz-${subject} fuzz/${subject}.cpp)
    target_link_libraries(fuzz-${subject} PRIVATE sdk -fsanitize=fuzzer)
  endforeach()
elseif(NOT GPUCRYPT_SANITIZE)
  add_executable(guest-helper
    guest/helper/af_alg.cpp guest/helper/arena_search.cpp guest/helper/bad_attach.cpp
    guest/helper/fscrypt.cpp guest/helper/main.cpp
    guest/helper/memory_pattern.cpp guest/helper/paired_reads.cpp guest/helper/scattered_io.cpp
    guest/helper/stretch_worker.cpp guest/helper/truecrypt.cpp)
  # Static, since it also runs on GPU hosts that have no packages.
  find_library(KCAPI NAMES libkcapi.a kcapi REQUIRED)
  target_link_libraries(guest-helper PRIVATE test_support sdk ${KCAPI})

  add_library(faulty_engines STATIC faults/engines.cpp)
  target_link_libraries(faulty_engines PUBLIC cuda_engine)
  if(HAVE_CUDA)
    target_sources(faulty_engines PRIVATE faults/on_gpu.cu)
    target_compile_definitions(faulty_engines PRIVATE GPUCRYPT_HAVE_CUDA)
  endif()
  add_executable(faulty-worker faults/saboteur.cpp faults/worker.cpp)
  target_link_libraries(faulty-worker PRIVATE faulty_engines worker_options)
  add_executable(fault-tests faults/injection_test.cpp)
  target_link_libraries(fault-tests PRIVATE faulty_engines test_support GTest::gtest_main)
  add_executable(flip-tests faults/flip_test.cpp faults/flips_on_host.cpp)
  target_link_libraries(flip-tests PRIVATE cuda_engine test_support GTest::gtest_main)
  if(HAVE_CUDA)
    target_sources(flip-tests PRIVATE faults/flips_on_gpu.cu)
    target_compile_definitions(flip-tests PRIVATE GPUCRYPT_HAVE_CUDA)
  endif()
  foreach(tests fault-tests flip-tests)
    gtest_discover_tests(${tests} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 600)
  endforeach()
endif()
