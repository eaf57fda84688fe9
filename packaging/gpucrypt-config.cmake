# SPDX-License-Identifier: GPL-2.0-only OR MIT
# find_package(gpucrypt) gives the target gpucrypt::worker.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/gpucrypt-targets.cmake)
