// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/gpu_probes.h"

#include <algorithm>

#include "benchmarks/cpu_peer.h"
#include "benchmarks/noise.h"
#include "benchmarks/probe_kernels.h"
#include "ctr_xts_kernels/batch.h"

namespace gpucrypt::bench {
namespace {

using Seconds = std::chrono::duration<double>;

void finish() { cuda::check(cudaDeviceSynchronize(), "run a probe"); }

/// The median time of `work`, whose first run only warms up.
template <class Work>
double median_seconds(u32 runs, Work work) {
    work();
    std::vector<double> times(runs);
    for (double& time : times) {
        const auto start = Clock::now();
        work();
        time = Seconds(Clock::now() - start).count();
    }
    std::sort(times.begin(), times.end());
    return times[runs / 2];
}

}  // namespace

double measure_link_gbps(bool both_ways) {
    constexpr std::size_t bytes = 256 << 20;
    const Mapping memory(2 * bytes);  // As an arena is, with huge pages if there are any.
    u8* host = memory.bytes().data();
    fill_with_noise(memory.bytes(), 1);
    const auto registration = cuda::pin(memory.bytes());
    const auto device = cuda::device_array<u8>(2 * bytes);
    const auto inward = cuda::make_stream();
    const auto outward = cuda::make_stream();
    const auto exchange = [&](std::size_t size) {
        for (std::size_t moved = 0; moved < bytes; moved += size) {
            cuda::check(
                cudaMemcpyAsync(device.get(), host, size, cudaMemcpyHostToDevice, inward.get()),
                "copy to the device");
            if (both_ways) {
                cuda::check(cudaMemcpyAsync(host + bytes, &device[bytes], size,
                                            cudaMemcpyDeviceToHost, outward.get()),
                            "copy from the device");
            }
        }
        finish();
    };
    // Smaller buffers stay in the host's cache, which is faster on some machines.
    double best = 0;
    for (const std::size_t size : {bytes, bytes / 8, bytes / 32}) {
        best = std::max(best, bytes / 1e9 / median_seconds(11, [&] { exchange(size); }));
    }
    return best;
}

double measure_floor_us() {
    constexpr u32 runs = 20000;
    const auto memory = cuda::pinned_array<Mailbox>(1);
    Mailbox& mailbox = memory[0];
    mailbox = {};
    launch_echo(cuda::device_address(&mailbox), runs + 1);
    const auto deadline = Clock::now() + Loopback::patience;
    u32 round = 0;
    const double seconds = median_seconds(runs, [&] {
        gpucrypt_store_release(&mailbox.asked, ++round);
        while (gpucrypt_load_acquire(&mailbox.answered) < round && Clock::now() < deadline) {
        }
    });
    finish();
    if (std::ranges::count(mailbox.words, round) != std::ssize(mailbox.words)) {
        fail("the latency probe lost a round");
    }
    return seconds * 1e6;
}

double measure_resident_gbps(Operation operation, u32 key_bytes, const OpenSsl& openssl) {
    // The CPU checks it all, and is ten times slower at the other ciphers.
    const std::size_t bytes = operation.cipher == CipherId::aes ? 1 << 30 : 1 << 28;
    constexpr u32 length = 4096;
    constexpr u32 launches = 8;
    Bytes data(bytes);
    Bytes key(key_bytes);
    fill_with_noise(data, 1);
    fill_with_noise(key, 2);
    const auto input = cuda::upload<u8>(data);
    const auto output = cuda::device_array<u8>(bytes);
    const auto device_key = cuda::upload<u8>(key);
    std::vector<Job> jobs;
    for (u32 at = 0; at < bytes; at += length) {
        jobs.push_back({&input[at],
                        &output[at],
                        {{at, 0, 0, 0}},
                        device_key.get(),
                        length,
                        operation.op,
                        static_cast<u8>(key_bytes),
                        operation.cipher});
    }
    const Batch batch(jobs);
    const double seconds = median_seconds(11, [&] {
        for (u32 i = 0; i < launches; ++i) {
            batch.launch();
        }
        finish();
    });

    Bytes results(bytes);
    cuda::check(cudaMemcpy(results.data(), output.get(), bytes, cudaMemcpyDeviceToHost),
                "copy from the device");
    const CpuPeer cipher(openssl, operation, key);
    for (u32 at = 0; at < bytes; at += length) {
        cipher.crypt(std::bit_cast<Iv>(jobs[at / length].iv), {&data[at], length}, &data[at]);
    }
    if (results != data) {
        throw Distrusted("the batch kernel's results differ from the CPU's: do not use this GPU");
    }
    return static_cast<double>(launches * bytes) / 1e9 / seconds;
}

double compute_for(int gpu, double seconds) {
    cuda::check(cudaSetDevice(gpu), "open the GPU");
    const auto sink = cuda::device_array<float>(1);
    const u32 multiprocessors = cuda::attribute(cudaDevAttrMultiProcessorCount);
    const auto start = Clock::now();
    u32 launches = 0;
    do {
        for (u32 i = 0; i < 8; ++i, ++launches) {
            launch_arithmetic(sink.get(), multiprocessors);
        }
        finish();
    } while (Seconds(Clock::now() - start).count() < seconds);
    return launches / Seconds(Clock::now() - start).count();
}

}  // namespace gpucrypt::bench
