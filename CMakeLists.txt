# SPDX-License-Identifier: GPL-2.0-only OR MIT
cmake_minimum_required(VERSION 3.24)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS crypto_provider/main.c)
file(STRINGS crypto_provider/main.c version REGEX "^MODULE_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(gpucrypt VERSION ${version} LANGUAGES CXX)

option(GPUCRYPT_CUDA "Build the cuda engine, if nvcc is there" ON)
option(GPUCRYPT_TESTS "Build the tests" ON)
# Most compiling and linting goes on libraries' headers, which this reads once for many files.
option(CMAKE_UNITY_BUILD "Compile a target's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(GPUCRYPT_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>")
if(GPUCRYPT_SANITIZE)
  add_compile_options(-fsanitize=${GPUCRYPT_SANITIZE} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${GPUCRYPT_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
include(cmake/cuda.cmake)

# Tests carry build/bin to GPU hosts that have no packages, so it has copies of these libraries.
# CMAKE_BUILD_RPATH would end in a colon, which has the loader search the working directory.
if(GPUCRYPT_TESTS)
  find_library(FMT_LIBRARY fmt REQUIRED)
  find_library(ISAL_LIBRARY NAMES libisal.so.2 REQUIRED)
  file(COPY ${FMT_LIBRARY} ${ISAL_LIBRARY} DESTINATION ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
       FOLLOW_SYMLINK_CHAIN)
  set(CMAKE_INSTALL_RPATH $ORIGIN)
  set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
  # NVIDIA's checkers then name files and lines. The machine code is the same.
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
endif()

add_subdirectory(gpu_worker)
add_subdirectory(examples/parity)
add_subdirectory(tools)
add_subdirectory(packaging)
if(HAVE_CUDA)
  add_executable(neighbour EXCLUDE_FROM_ALL benchmarks/uml/neighbour.cu)
endif()
add_custom_target(programs DEPENDS gpucryptd gpucrypt gpucrypt-guest gpucrypt-parity)
# These have no hot path, and take a third less time to compile this way.
foreach(target cli gpucrypt gpucrypt-guest settings support worker_options)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
if(GPUCRYPT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
