// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The worker for page_hashes.ko. Each GPU thread hashes one page, where it lies in the arena.
#include <gpucrypt/worker.h>

#include <cmath>
#include <stdexcept>

using namespace gpucrypt::worker;
using Word = std::uint32_t;

constexpr unsigned page_bytes = 4096, hash_bytes = 32, most_pages = most_jobs * 64;

// FIPS 180-4 takes these from the square and cube roots of the first primes.
struct Constants {
    Word initial[8], round[64];
};

struct Page {
    const std::uint8_t* data;
    std::uint8_t* hash;
};

Constants make_constants() {
    const auto fraction = [](double root) { return Word(std::ldexp(std::fmod(root, 1), 32)); };
    Constants constants{};
    for (int number = 2, count = 0; count < 64; ++number) {
        int factor = 2;
        while (number % factor != 0) {
            ++factor;
        }
        if (factor == number && count < 8) {
            constants.initial[count] = fraction(std::sqrt(number));
        }
        if (factor == number) {
            constants.round[count++] = fraction(std::cbrt(number));
        }
    }
    return constants;
}

__host__ __device__ Word rotate(Word word, int bits) { return word >> bits | word << (32 - bits); }

__host__ __device__ void hash_page(const Constants& constants, Page page) {
    Word state[8], v[8], w[64];
    memcpy(state, constants.initial, sizeof state);
    for (unsigned at = 0; at <= page_bytes; at += 64) {
        const Word padding[16] = {1U << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 8 * at};
        memcpy(v, state, sizeof v);
        for (int i = 0; i < 64; ++i) {
            if (i >= 16) {
                const Word a = w[i - 15], b = w[i - 2];
                w[i] = w[i - 16] + (rotate(a, 7) ^ rotate(a, 18) ^ a >> 3) + w[i - 7] +
                       (rotate(b, 17) ^ rotate(b, 19) ^ b >> 10);
            } else if (at < page_bytes) {
                const Word word = reinterpret_cast<const Word*>(page.data + at)[i];
                w[i] = (rotate(word, 8) & 0xff00ff00) | (rotate(word, 24) & 0x00ff00ff);
            } else {
                w[i] = padding[i];
            }
            const Word low = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) +
                             ((v[4] & v[5]) ^ (~v[4] & v[6])) + constants.round[i] + w[i];
            const Word high = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) +
                              ((v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]));
            const Word next[8] = {low + high, v[0], v[1], v[2], v[3] + low, v[4], v[5], v[6]};
            memcpy(v, next, sizeof v);
        }
        for (int i = 0; i < 8; ++i) {
            state[i] += v[i];
        }
    }
    for (unsigned i = 0; i < hash_bytes; ++i) {
        page.hash[i] = state[i / 4] >> (24 - i % 4 * 8);
    }
}

__global__ void hash_pages(Constants constants, const Page* pages, unsigned count) {
    if (const unsigned index = blockIdx.x * blockDim.x + threadIdx.x; index < count) {
        hash_page(constants, pages[index]);
    }
}

void check(cudaError_t status) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
    }
}

class PageHashes : public Service {
public:
    // On 64-bit Linux, a GPU finds registered memory at the host's own addresses.
    explicit PageHashes(const Setup& setup) : emulated_(setup.emulated) {
        if (!emulated_) {
            check(cudaSetDevice(setup.gpu));
            check(cudaHostRegister(setup.arena.data(), setup.arena.size(), cudaHostRegisterMapped));
            check(cudaHostRegister(pages_, sizeof pages_, cudaHostRegisterMapped));
        }
    }

    bool accepts(const Job& job) const override {
        return job.input.size() % page_bytes == 0 &&
               job.output.size() == job.input.size() / page_bytes * hash_bytes;
    }

    void compute(std::span<const Job> jobs) override {
        unsigned count = 0;
        for (const Job& job : jobs) {
            for (std::size_t i = 0; i < job.input.size() / page_bytes; ++i) {
                pages_[count++] = {&job.input[i * page_bytes], &job.output[i * hash_bytes]};
            }
        }
        for (unsigned i = 0; emulated_ && i < count; ++i) {
            hash_page(constants_, pages_[i]);
        }
        if (!emulated_) {
            hash_pages<<<(count + 31) / 32, 32>>>(constants_, pages_, count);
            check(cudaGetLastError());
            check(cudaDeviceSynchronize());
        }
    }

private:
    bool emulated_;
    Constants constants_ = make_constants();
    Page pages_[most_pages];
};

int main(int argc, char** argv) {
    return run("page-hashes", 1, argc, argv,
               [](const Setup& setup) { return std::make_unique<PageHashes>(setup); });
}
