# SPDX-License-Identifier: GPL-2.0-only OR MIT
cmake_minimum_required(VERSION 3.25)
project(page-hashes LANGUAGES CXX CUDA)
# CMake knows this only from 3.25.2 on.
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

find_package(gpucrypt REQUIRED)
add_executable(page-hashes worker.cu)
set_target_properties(page-hashes PROPERTIES CUDA_STANDARD 20)
target_link_libraries(page-hashes PRIVATE gpucrypt::worker)
