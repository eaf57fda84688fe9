// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A worker and a producer in one process, with the module's ring code and no module.
// The self-test, the benchmarks and the tests drive an engine through this.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "crypto_provider/ring.h"
#include "gpu_worker/server.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {

using Iv = std::array<u8, GPUCRYPT_IV_BYTES>;

/// A request that carries its own key and data. The result replaces the data.
struct Message {
    aes::Op op;
    Bytes key;
    Iv iv{};
    Bytes data;
};

class Loopback {
public:
    /// No result may take longer. It is generous, for sanitizers and emulated machines.
    static constexpr std::chrono::seconds patience{60};

    Loopback(Engine& engine, const gpucrypt_geometry& geometry, const Pacing& pacing = {});
    ~Loopback();
    Loopback(const Loopback&) = delete;
    Loopback& operator=(const Loopback&) = delete;

    [[nodiscard]] const Arena& arena() const { return arena_; }
    /// One thread at a time may use a ring.
    gpucrypt_ring& ring(u32 index) { return rings_[index].ring; }

    /// Puts a key in a slot that no request in flight names. Returns a descriptor that uses it.
    gpucrypt_descriptor load_key(u32 slot, aes::Op op, std::span<const u8> key);

    /// Clears a slot, and waits until the engine has let go of its key.
    void erase_key(u32 slot);

    /// Call it after publishing.
    void kick();

    /// Returns a tag or GPUCRYPT_RING_NONE, and throws if the engine refused a request.
    int take(u32 index);

    /// Throws if the engine has failed, or if a wait that began at `since` has gone on too long.
    void check_progress(Clock::time_point since) const;

    /// Runs the messages through one ring, as many at a time as it takes. Threads that do this
    /// at once use different rings, and each ring has an equal share of the key slots.
    void crypt(std::span<Message> messages, u32 index = 0);

private:
    struct alignas(GPUCRYPT_LINE) Producer {
        gpucrypt_ring ring;
        std::vector<gpucrypt_page> pages;
    };

    [[nodiscard]] gpucrypt_key_slot& key_slot(u32 slot) const;
    void wake() const;
    void serve();

    Arena arena_;
    Server server_;
    std::vector<Producer> rings_;
    Descriptor doorbell_;
    u32 woken_ = 0;
    std::atomic<u32> generations_ = 0;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
    std::thread worker_;
};

}  // namespace gpucrypt
