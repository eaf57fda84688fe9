// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/cpu_rate.h"

#include <future>

#include "benchmarks/noise.h"

namespace gpucrypt::bench {
namespace {

/// libgcrypt's vector code for the other ciphers is like the kernel's. But before version 1.11 its
/// XTS does not use that code, and its CBC decryption, which is as much work, does.
Operation stand_in_for(Operation operation) {
    return operation.cipher == CipherId::aes ? operation
                                             : Operation{Op::cbc_decrypt, operation.cipher};
}

double bytes_per_second(Operation operation, const Slice& slice, double seconds) {
    Bytes key(longest_key(operation));
    fill_with_noise(key, 1);
    const Gcrypt cipher(operation, key);
    const auto start = Clock::now();
    std::chrono::duration<double> elapsed{};
    u64 bytes = 0;
    while (elapsed.count() < seconds) {
        for (u32 i = 0; i < 16; ++i, bytes += GPUCRYPT_PAGE) {
            slice.position = (slice.position + GPUCRYPT_PAGE) % slice.input.size();
            const auto sector = slice.input.subspan(slice.position, GPUCRYPT_PAGE);
            // dm-crypt decrypts in place, and encrypts into other pages.
            cipher.crypt({}, sector,
                         decrypts(operation.op) ? sector.data() : slice.output + slice.position);
        }
        elapsed = Clock::now() - start;
    }
    return static_cast<double>(bytes) / elapsed.count();
}

}  // namespace

double measure_cpu_gbps(Operation operation, u32 threads, WorkingSet& working_set, double seconds) {
    Gcrypt::version();  // This starts the library, which one thread must do.
    std::vector<std::future<double>> running;
    for (u32 i = 0; i < threads; ++i) {
        running.push_back(std::async(std::launch::async, [&, i] {
            stay_on_cpu_of(i);
            return bytes_per_second(stand_in_for(operation), working_set.part(i, threads), seconds);
        }));
    }
    double sum = 0;
    for (auto& thread : running) {
        sum += thread.get();
    }
    return sum / 1e9;
}

}  // namespace gpucrypt::bench
