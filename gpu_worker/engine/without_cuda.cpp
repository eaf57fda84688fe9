// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Takes the place of cuda_engine.cpp in a build without nvcc.
#include "gpu_worker/engine/engine.h"

namespace gpucrypt {

std::string cuda_obstacle(int /*gpu*/) {
    return "this build has no cuda engine: rebuild with nvcc installed, or use "
           "'--engine emulated' for a test";
}

std::string cuda_uuid(int gpu) { throw std::runtime_error(cuda_obstacle(gpu)); }

std::unique_ptr<Engine> make_cuda_engine(const EngineOptions& options) {
    throw std::runtime_error(cuda_obstacle(options.gpu));
}

}  // namespace gpucrypt
