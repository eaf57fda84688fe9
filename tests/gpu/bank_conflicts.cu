// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Works on a cell for every cipher, mode and direction, with keys and data that would give a plain
// lookup table very different bank conflicts. This is the resident kernel's code without its
// polling, which would blur the counts. tests/test_gpu_tools.py runs it under Nsight Compute.
#include <cstdio>

#include "ctr_xts_kernels/cuda_support.h"
#include "gpu_worker/resident/on_gpu.h"
#include "gpu_worker/support/noise.h"

namespace gpucrypt::resident {
namespace {

struct alignas(GPUCRYPT_LINE) Image {
    u8 data[GPUCRYPT_PAGE];
    gpucrypt_key_slot slot;
    gpucrypt_order order;
    gpucrypt_receipt receipt;
};

__global__ void one_cell(Image* image) {
    __shared__ AllCiphers ciphers;
    __shared__ ExpandedKey<AllCiphers> key;
    __shared__ KeyCache cache;
    __shared__ CellState state;
    cache = {};
    ciphers.fill(threadIdx.x, blockDim.x);
    __syncthreads();
    WarpCrew crew(0, WarpTeam::shuffle(threadIdx.x / WarpTeam::size, 0));
    const Cell cell{&image->order, &image->receipt, image->data, 0};
    const u32 status =
        CellWork<WarpCrew, AllCiphers>({ciphers, cache, &key, 1, &image->slot, 1}, 0, state)
            .run(crew, cell);
    crew.last([&] { write_receipt(cell, status); });
}

/// With seed 0 everything is zero, so that in ECB and CBC every lane looks up the same entry.
void launch(Operation operation, u32 seed) {
    Image image{};
    if (seed != 0) {
        fill_with_noise({reinterpret_cast<u8*>(&image), sizeof image}, seed);
    }
    image.slot.generation = 1;
    image.order.heading = {
        operation.number(), static_cast<u8>(longest_key(operation)), 0, {1}, GPUCRYPT_PAGE, 0};
    std::memset(image.order.offsets, 0, sizeof image.order.offsets);
    const auto memory = cuda::upload<Image>({&image, 1});
    one_cell<<<1, WarpTeam::size * cell_rows>>>(memory.get());
    cuda::check(cudaMemcpy(&image, memory.get(), sizeof image, cudaMemcpyDeviceToHost),
                "work on a cell");
    std::printf("launch %s %u %s\n", operation.name(), seed,
                image.receipt.word == 1 ? "done" : "refused");
}

}  // namespace
}  // namespace gpucrypt::resident

int main() try {
    for (unsigned op = 1; op < GPUCRYPT_OP_COUNT; ++op) {
        for (unsigned seed = 0; seed < 3; ++seed) {
            gpucrypt::resident::launch(gpucrypt::Operation::of(op), seed);
        }
    }
} catch (const std::exception& error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
