# SPDX-License-Identifier: GPL-2.0-only OR MIT
# It builds as a part of gpucrypt, or by itself with gpucrypt installed.
cmake_minimum_required(VERSION 3.24)
if(NOT TARGET gpucrypt::worker)
  project(parity LANGUAGES CXX CUDA)
  # CMake knows this only from 3.25.2 on.
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  find_package(gpucrypt REQUIRED)
elseif(NOT HAVE_CUDA)
  set_source_files_properties(service.cu PROPERTIES LANGUAGE CXX)
endif()

add_library(parity STATIC service.cu)
target_link_libraries(parity PUBLIC gpucrypt::worker)
add_executable(gpucrypt-parity main.cpp)
target_link_libraries(gpucrypt-parity PRIVATE parity)
