# SPDX-License-Identifier: GPL-2.0-only OR MIT
# A thin front for CMake and tools/. Each target installs the Debian packages that it lacks.
# CMAKE_OPTIONS goes to the first configuration of build/.
PYTEST = /usr/bin/python3 -m pytest tests -ra --tb=short --durations=25 -n $(shell nproc) --maxprocesses=8 --dist=loadgroup
JOBS = --parallel $(shell nproc)

.PHONY: programs deps demo test test-full unit-test lint deb rpm pacman clean
.NOTPARALLEL:

programs: build/build.ninja
	@cmake --build build $(JOBS) --target programs

# Without nvcc, CMake looks for it again each time.
ifneq ($(shell grep -s '^CMAKE_CUDA_COMPILER:.*NOTFOUND' build/CMakeCache.txt),)
.PHONY: build/build.ninja
endif

build/build.ninja:
	@tools/install-deps build
	cmake -S . -B build -G Ninja $(if $(shell command -v apt-get),,-DGPUCRYPT_TESTS=OFF) $(CMAKE_OPTIONS)

deps:
	@tools/install-deps build vm

demo: deps programs
	@tools/demo/run

unit-test: build/build.ninja
	@tools/install-deps test
	cmake --build build $(JOBS)
	ctest --test-dir build $(JOBS) --output-on-failure

test: deps unit-test
	$(PYTEST)

test-full: deps unit-test
	@tools/install-deps full
	$(MAKE) deb
	$(PYTEST) --full

lint: deps build/build.ninja
	@tools/install-deps lint
	tools/lint

deb:
	@tools/install-deps build deb
	packaging/build-deb $(CMAKE_OPTIONS)

rpm pacman:
	@packaging/build-$@

clean:
	rm -rf build
