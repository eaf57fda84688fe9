# SPDX-License-Identifier: GPL-2.0-only OR MIT
add_library(support STATIC support/program.cpp support/daemon.cpp support/text.cpp)
target_link_libraries(support PUBLIC fmt::fmt CLI11::CLI11 Threads::Threads)
set_source_files_properties(support/program.cpp PROPERTIES
                            COMPILE_DEFINITIONS GPUCRYPT_VERSION="${PROJECT_VERSION}")

add_library(worker STATIC
  arena/arena.cpp arena/arena_file.cpp
  engine/emulated_engine.cpp engine/server.cpp
  module/hardening.cpp module/local_link.cpp module/module_device.cpp module/quarantine.cpp
  module/standby.cpp
  guest/link.cpp guest/protocol.cpp
  selftest/known_answers.cpp selftest/loopback.cpp)
target_link_libraries(worker PUBLIC support nlohmann_json::nlohmann_json)

if(HAVE_CUDA)
  add_library(cuda_engine STATIC engine/cuda_engine.cpp resident/kernel.cu)
  target_include_directories(cuda_engine SYSTEM PUBLIC ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
else()
  add_library(cuda_engine STATIC engine/without_cuda.cpp)
endif()
target_link_libraries(cuda_engine PUBLIC worker)

add_library(worker_options STATIC config/options.cpp)
target_link_libraries(worker_options PUBLIC worker)

add_library(settings STATIC config/config_lines.cpp config/names.cpp config/settings.cpp)
target_link_libraries(settings PUBLIC support)

add_library(sdk STATIC sdk/engine.cpp sdk/worker.cpp)
target_link_libraries(sdk PUBLIC worker_options)

# What is installed for third parties: one archive, and one header that needs no other of ours.
add_library(gpucrypt-worker STATIC $<TARGET_OBJECTS:sdk> $<TARGET_OBJECTS:worker_options>
            $<TARGET_OBJECTS:worker> $<TARGET_OBJECTS:support>)
add_library(gpucrypt::worker ALIAS gpucrypt-worker)
set_target_properties(gpucrypt-worker PROPERTIES EXPORT_NAME worker)
target_link_libraries(gpucrypt-worker PRIVATE fmt::fmt Threads::Threads)
target_sources(gpucrypt-worker PUBLIC FILE_SET HEADERS BASE_DIRS sdk/include
               FILES sdk/include/gpucrypt/worker.h)
target_compile_features(gpucrypt-worker INTERFACE cxx_std_20)

add_executable(gpucryptd main.cpp)
target_link_libraries(gpucryptd PRIVATE cuda_engine settings worker_options)
