# SPDX-License-Identifier: GPL-2.0-only OR MIT
# A thin front for CMake, CTest and tools/. CMAKE_OPTIONS goes to the first configuration.
CMAKE_OPTIONS ?=

.PHONY: programs deps demo test test-full lint deb clean

programs: build/build.ninja
	@cmake --build build --target programs

build/build.ninja:
	@tools/install-deps build
	cmake -S . -B build -G Ninja $(CMAKE_OPTIONS)
