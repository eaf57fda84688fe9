// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/faults/engines.h"

#include "gpu_worker/engine/host_engine.h"
#include "tests/faults/faulty_cipher.h"
#include "tests/support/lockstep_team.h"

#ifdef GPUCRYPT_HAVE_CUDA
#include "gpu_worker/engine/cuda_engine.h"
#include "tests/faults/on_gpu.h"
#endif

namespace gpucrypt::test {

FaultyEngine make_faulty_host_engine(bool lockstep) {
    const auto inject = [](const Fault& next) {
        if (u8* byte = std::exchange(flipped_in_table, nullptr)) {
            *byte ^= 1U << fault.bit % 8;
        }
        fault = next;
    };
    if (lockstep) {
        return {std::make_unique<HostEngine<InTurn<LockstepTeam>, FaultyCiphers>>(0),
                LockstepTeam::size, inject};
    }
    return {std::make_unique<HostEngine<InTurn<SoloTeam>, FaultyCiphers>>(0), SoloTeam::size,
            inject};
}

FaultyEngine make_faulty_cuda_engine(int gpu) {
#ifdef GPUCRYPT_HAVE_CUDA
    return {make_cuda_engine({"cuda", gpu}, faulty_kernel()), 32, inject_on_gpu};
#else
    throw std::runtime_error(cuda_obstacle(gpu));
#endif
}

}  // namespace gpucrypt::test
