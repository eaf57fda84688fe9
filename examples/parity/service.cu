// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A warp takes a sector of a job, where it lies in the arena, and each thread 16 bytes of that.
// There are no tables, so timing depends only on a job's shape and coefficients.
// Without nvcc this compiles as C++, and has only the emulated engine.
#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "service.h"

#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

namespace gpucrypt::parity {
namespace {

using std::uint32_t;
using std::uint8_t;

constexpr uint32_t sector_bytes = GPUCRYPT_PARITY_SECTOR;
/// So many blocks are loaded at once, to fill the bus.
constexpr uint32_t group = 8;

struct alignas(16) [[gnu::may_alias]] Column {
    uint32_t words[4];
};

struct alignas(16) Task {
    const uint8_t* input;
    uint8_t* output;
    gpucrypt_parity shape;
};

/// Multiplies each of four bytes by 2, modulo 0x11d.
GPUCRYPT_ON_GPU_TOO uint32_t double_bytes(uint32_t word) {
    return (word & 0x7f7f7f7fU) << 1 ^ (word >> 7 & 0x01010101U) * 0x1d;
}

/// Horner's rule over the bits of the coefficients, so that the group shares its doublings.
GPUCRYPT_ON_GPU_TOO inline void add_group(Column& sum, const Column (&data)[group],
                                          const uint8_t* coefficients) {
    uint32_t factors[group];
    uint32_t used_bits = 0;
    UNROLLED for (uint32_t i = 0; i < group; ++i) {
        factors[i] = coefficients[2 * i];
        used_bits |= factors[i];
    }
    Column part{};
    for (uint32_t bit = 0x80; bit != 0; bit >>= 1) {
        if (bit > used_bits) {
            continue;
        }
        UNROLLED for (uint32_t word = 0; word < 4; ++word) {
            part.words[word] = double_bytes(part.words[word]);
            UNROLLED for (uint32_t i = 0; i < group; ++i) {
                part.words[word] ^= (factors[i] & bit) != 0 ? data[i].words[word] : 0;
            }
        }
    }
    UNROLLED for (uint32_t word = 0; word < 4; ++word) { sum.words[word] ^= part.words[word]; }
}

/// Sums the 16 bytes at `offset` of every block. Stores the sums, or returns a check's bits.
GPUCRYPT_ON_GPU_TOO inline uint32_t sum_column(const Task& task, const uint8_t* coefficients,
                                               uint32_t offset) {
    const gpucrypt_parity& shape = task.shape;
    Column sums[2] = {};
    for (uint32_t first = 0; first < shape.blocks; first += group) {
        Column data[group] = {};
        UNROLLED for (uint32_t i = 0; i < group; ++i) {
            if (const uint32_t at = (first + i) * shape.block_bytes; first + i < shape.blocks) {
                data[i] = *reinterpret_cast<const Column*>(task.input + at + offset);
            }
        }
        add_group(sums[0], data, coefficients + 2 * first);
        if (shape.sums == 2) {
            add_group(sums[1], data, coefficients + 2 * first + 1);
        }
    }
    uint32_t report = 0;
    UNROLLED for (uint32_t i = 0; i < 2; ++i) {
        const auto& words = sums[i].words;
        report |= (words[0] | words[1] | words[2] | words[3]) != 0 ? 1U << i : 0;
        if (shape.check == 0 && i < shape.sums) {
            *reinterpret_cast<Column*>(task.output + i * shape.block_bytes + offset) = sums[i];
        }
    }
    return report;
}

GPUCRYPT_ON_GPU_TOO const uint8_t* coefficients_of(const Task& task) {
    return task.input + task.shape.blocks * task.shape.block_bytes;
}

Task task_of(const worker::Job& job) {
    Task task{job.input.data(), job.output.data(), {}};
    std::memcpy(&task.shape, job.parameters.data(), sizeof task.shape);
    return task;
}

class OnCpu : public worker::Service {
public:
    [[nodiscard]] bool accepts(const worker::Job& job) const final {
        return gpucrypt_parity_valid(task_of(job).shape, job.input.size(), job.output.size()) != 0;
    }

    void compute(std::span<const worker::Job> jobs) override {
        for (const worker::Job& job : jobs) {
            const Task task = task_of(job);
            for (uint32_t sector = 0; sector < task.shape.block_bytes / sector_bytes; ++sector) {
                uint32_t report = 0;
                for (uint32_t at = 0; at < sector_bytes; at += sizeof(Column)) {
                    report |= sum_column(task, coefficients_of(task), sector * sector_bytes + at);
                }
                if (task.shape.check != 0) {
                    task.output[sector] = report;
                }
            }
        }
    }
};

#ifdef __CUDACC__

constexpr uint32_t threads = 256;
constexpr uint32_t slice_bytes = threads * sizeof(Column);

/// A GPU's reads of one line of host memory wait for each other, so a block reads these once.
__global__ void sum_slices(const Task* tasks) {
    __shared__ Task task;
    __shared__ Column coefficients[2 * 256 / sizeof(Column)];
    if (threadIdx.x == 0) {
        task = tasks[blockIdx.y];
    }
    __syncthreads();
    if (threadIdx.x * sizeof(Column) < gpucrypt_parity_coefficient_bytes(task.shape.blocks)) {
        coefficients[threadIdx.x] =
            reinterpret_cast<const Column*>(coefficients_of(task))[threadIdx.x];
    }
    __syncthreads();
    const uint32_t offset = blockIdx.x * slice_bytes + threadIdx.x * sizeof(Column);
    if (offset >= task.shape.block_bytes) {
        return;
    }
    const uint32_t own = sum_column(task, reinterpret_cast<uint8_t*>(coefficients), offset);
    const uint32_t report = (__any_sync(~0U, own & 1) ? 1 : 0) | (__any_sync(~0U, own & 2) ? 2 : 0);
    if (task.shape.check != 0 && offset % sector_bytes == 0) {
        task.output[offset / sector_bytes] = report;
    }
}

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
    }
}

class OnGpu : public OnCpu {
public:
    // On 64-bit Linux, a GPU finds registered memory at the host's own addresses.
    explicit OnGpu(const worker::Setup& setup) : gpu_(setup.gpu), arena_(setup.arena.data()) {
        check(cudaSetDevice(gpu_));
        check(cudaHostRegister(arena_, setup.arena.size(), cudaHostRegisterMapped));
        check(cudaMallocHost(&tasks_, worker::most_jobs * sizeof(Task)));
    }

    ~OnGpu() override {
        cudaFreeHost(tasks_);
        cudaHostUnregister(arena_);
    }

    void compute(std::span<const worker::Job> jobs) override {
        uint32_t longest = 0;
        for (std::size_t i = 0; i < jobs.size(); ++i) {
            tasks_[i] = task_of(jobs[i]);
            longest = std::max(longest, tasks_[i].shape.block_bytes);
        }
        check(cudaSetDevice(gpu_));
        sum_slices<<<dim3((longest - 1) / slice_bytes + 1, jobs.size()), threads>>>(tasks_);
        check(cudaGetLastError());
        check(cudaDeviceSynchronize());
    }

private:
    int gpu_;
    void* arena_;
    Task* tasks_ = nullptr;
};

#endif

}  // namespace

std::unique_ptr<worker::Service> make_service(const worker::Setup& setup) {
    if (setup.emulated) {
        return std::make_unique<OnCpu>();
    }
#ifdef __CUDACC__
    return std::make_unique<OnGpu>(setup);
#else
    throw std::runtime_error("this build has no cuda engine: install nvcc, and build it again");
#endif
}

}  // namespace gpucrypt::parity
