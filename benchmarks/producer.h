// SPDX-License-Identifier: GPL-2.0-only OR MIT
// One thread of the load generator. It does what the module does for a request, with the
// module's own ring, pacing and policy code, and with OpenSSL in the place of the fallback.
#pragma once

#include "benchmarks/openssl.h"
#include "crypto_provider/policy.h"

namespace gpucrypt::bench {

enum class Path {
    in_arena,  ///< The data is there already, and stays there.
    always,    ///< Copied in and out; on the CPU when the ring is full.
    never,
    automatic,
};

struct Point {
    aes::Op op = aes::Op::xts_encrypt;
    u32 bytes = 4096;
    u32 depth = 1024;  ///< Requests that each thread keeps in flight.
    u32 threads = 1;
    Path path = Path::in_arena;

    auto operator<=>(const Point&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Tally {
    u64 offloaded = 0;
    u64 on_cpu = 0;
    u64 checked = 0;
    std::vector<u32> latencies_ns;

    void add(const Tally& other) {
        offloaded += other.offloaded;
        on_cpu += other.on_cpu;
        checked += other.checked;
        latencies_ns.insert(latencies_ns.end(), other.latencies_ns.begin(),
                            other.latencies_ns.end());
    }
};

/// A thread's part of the working set, which it goes round.
struct Territory {
    std::span<u8> input;
    u8* output;
    std::size_t& position;
};

class alignas(GPUCRYPT_LINE) Producer {
public:
    /// It uses ring `index`, and the key slot of that number.
    Producer(Loopback& loopback, u32 index, const Point& point, const OpenSsl& openssl,
             const Territory& territory, gpucrypt_flow& flow);

    /// Submits until the deadline, and then waits for what is in flight.
    Tally run(Clock::time_point deadline);

private:
    struct Flight {
        u64 sent_ns;  ///< If its latency is being timed.
        u8* output;
        u32 copy_in_ns;  ///< If its copies are.
    };

    [[nodiscard]] bool has_room() const;
    void submit();
    bool offload(const u8* input, u8* output, u64 sent_ns);
    void run_on_cpu(const u8* input, u8* output, bool timed);
    bool reap();
    void collect(u32 tag);
    void wait();

    Loopback& loopback_;
    u32 index_;
    gpucrypt_ring& ring_;
    Point point_;
    Territory territory_;
    std::size_t position_;
    Bytes key_;
    Cipher cipher_;
    gpucrypt_descriptor descriptor_;
    gpucrypt_flow& flow_;
    std::vector<Flight> flights_;

    Iv iv_{};
    u64 submitted_ = 0;
    u32 in_flight_ = 0;
    u32 nap_state_ = 0;
    Clock::time_point waiting_since_;
    Tally tally_;

    // One request at a time is checked against OpenSSL.
    u32 until_check_ = 0;
    int checked_tag_ = GPUCRYPT_RING_NONE;
    Bytes expected_;
};

}  // namespace gpucrypt::bench
