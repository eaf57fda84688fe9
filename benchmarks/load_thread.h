// SPDX-License-Identifier: GPL-2.0-only OR MIT
// One thread of the load generator. It does what the module does for a request, with the
// module's own producer, intervals and policy, and with a CpuPeer in the place of the fallback.
#pragma once

#include "benchmarks/judge.h"

namespace gpucrypt::bench {

enum class Path {
    in_arena,  ///< The data is there already, and stays there. No CPU sums it.
    always,    ///< Copied in and out; on the CPU when the ring is full.
    never,
    automatic,
};

struct Point {
    Operation operation = Op::xts_encrypt;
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
struct Slice {
    std::span<u8> input;
    u8* output;
    std::size_t& position;
};

class alignas(GPUCRYPT_LINE) LoadThread {
public:
    /// It uses ring `index`, and the key slot of that number.
    LoadThread(Loopback& loopback, u32 index, const Point& point, const OpenSsl& openssl,
               const Slice& slice, Judge* judge);

    /// Submits until the deadline, and then waits for what is in flight.
    Tally run(Clock::time_point deadline);

    // The producer's hooks.
    void describe(gpucrypt_transfer& transfer, gpucrypt_order& order) const;
    const u8* input(gpucrypt_transfer& transfer, u8* scratch);
    void copy_out(gpucrypt_transfer& transfer, const u8* result);

private:
    struct Flight : gpucrypt_transfer {
        const u8* input;  ///< Null if the data stays in the arena.
        u8* output;
        u64 number;   ///< Its IV.
        u64 sent_ns;  ///< If its latency is being timed.
    };

    [[nodiscard]] bool has_room() const;
    [[nodiscard]] bool is_bare() const { return point_.path == Path::in_arena; }
    void submit();
    bool collect();
    void wait();

    Loopback& loopback_;
    u32 index_;
    gpucrypt_producer& producer_;
    Point point_;
    Slice slice_;
    std::size_t position_;
    Bytes key_;
    CpuPeer cipher_;
    gpucrypt_order order_;
    Judge* judge_;
    std::vector<Flight> flights_;  ///< As many as the ring holds.
    std::vector<Flight*> spare_flights_;

    u64 submitted_ = 0;
    u32 in_flight_ = 0;
    u32 unsent_ = 0;
    bool waiting_ = false;
    Clock::time_point waiting_since_;
    Tally tally_;

    // One request at a time is checked against the peer.
    u32 until_check_ = 0;
    const Flight* checked_ = nullptr;
    Bytes expected_;
};

}  // namespace gpucrypt::bench
