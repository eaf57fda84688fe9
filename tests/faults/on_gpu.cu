// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "ctr_xts_kernels/cuda_support.h"
#include "gpu_worker/resident/on_gpu.h"
#include "tests/faults/faulty_cipher.h"
#include "tests/faults/on_gpu.h"

namespace gpucrypt::test {

resident::Kernel faulty_kernel() { return resident::kernel_with<FaultyCiphers>(); }

void inject_on_gpu(const Fault& next) {
    cuda::check(cudaMemcpyToSymbol(fault, &next, sizeof next), "inject a fault");
    cuda::check(cudaDeviceSynchronize(), "inject a fault");
}

}  // namespace gpucrypt::test
