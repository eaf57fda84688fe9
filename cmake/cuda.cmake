# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Sets HAVE_CUDA. With it, turns on the language.
set(HAVE_CUDA OFF)
if(GPUCRYPT_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
endif()
if(NOT GPUCRYPT_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Building without the cuda engine")
  return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
string(REGEX MATCH "release ([0-9.]+)" banner "${banner}")
if(CMAKE_MATCH_1 VERSION_LESS 12.4)
  set(nvcc ${CMAKE_CUDA_COMPILER})
  # Look again next time, when a newer one may have been installed.
  unset(CMAKE_CUDA_COMPILER CACHE)
  message(FATAL_ERROR
    "${nvcc} is CUDA ${CMAKE_MATCH_1}, and gpucrypt needs 12.4 or later (Debian 12 has 11.8, and "
    "Debian 13 has 12.4). Install a newer toolkit and set CUDA_HOME to its folder. To build with "
    "no GPU support instead, run make with CMAKE_OPTIONS=-DGPUCRYPT_CUDA=OFF.")
endif()

set(GPUCRYPT_ARCHITECTURES "" CACHE STRING
    "Such as 90, or all for Turing and every later GPU; empty for the GPUs of this machine")
set(architectures ${GPUCRYPT_ARCHITECTURES})
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
string(REGEX MATCHALL "[0-9]+" known "${known}")
list(SORT known COMPARE NATURAL)
if(NOT architectures)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE present ERROR_QUIET)
  string(REPLACE "." "" present "${present}")
  string(REPLACE "\n" ";" architectures "${present}")
  # Leaves out error messages, and GPUs before Turing.
  list(FILTER architectures INCLUDE REGEX "^(75|[89][0-9]|[0-9][0-9][0-9])$")
  # For a GPU that is newer than the toolkit, the driver compiles the PTX of the newest it knows.
  list(GET known -1 newest)
  foreach(gpu IN LISTS architectures)
    if(NOT gpu IN_LIST known)
      list(TRANSFORM architectures REPLACE "^${gpu}$" ${newest})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES architectures)
  list(SORT architectures COMPARE NATURAL)
  if(NOT architectures)
    set(architectures 90)
  endif()
elseif(architectures STREQUAL all)
  # Code for the first of a major version runs on all of that version.
  list(FILTER known INCLUDE REGEX "^(75|[89]0|[0-9][0-9]0)$")
  set(architectures ${known})
endif()
message(STATUS "Building for compute capability ${architectures}")
# The newest gets PTX as well, for GPUs that the toolkit does not know.
list(POP_BACK architectures newest)
list(TRANSFORM architectures APPEND -real)
set(CMAKE_CUDA_ARCHITECTURES ${architectures} ${newest})

enable_language(CUDA)
set(HAVE_CUDA ON)
# CMake knows these only from 3.25.2 on.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
# A spilled register could put a key in device memory, so that fails the build.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CUDA>:--threads=0;-Xptxas=-warn-spills,-warn-lmem-usage,-Werror>")
