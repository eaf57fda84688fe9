// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/resident/on_gpu.h"
#include "tests/faults/faulty_cipher.h"
#include "tests/faults/on_gpu.h"

namespace gpucrypt::test {

Variant<resident::Launch> load_faulty_kernel(bool /*compact*/) {
    const auto compact = resident::variant<FaultyPolicy>();
    return choose(compact, compact, true);
}

void inject_on_gpu(const Fault& next) {
    cuda::check(cudaMemcpyToSymbol(fault, &next, sizeof next), "inject a fault");
    cuda::check(cudaDeviceSynchronize(), "inject a fault");
}

}  // namespace gpucrypt::test
