// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A worker and a sender in one process, with the module's message.h and no module.
// The self-test, the measurements and the tests drive an engine through this.
#pragma once

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "crypto_provider/arena/message.h"
#include "gpu_worker/arena/operation.h"
#include "gpu_worker/engine/server.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {

using Iv = std::array<u8, GPUCRYPT_IV_BYTES>;

/// A request that carries its own key and data. The result replaces the data.
struct Message {
    Op op;
    Bytes key;
    Iv iv{};
    Bytes data;  ///< Whole blocks, but for CTR.
    CipherId cipher = CipherId::aes;
    u32 sector_bytes = 0;  ///< As in gpucrypt_message.

    [[nodiscard]] Operation operation() const { return {op, cipher}; }
};

/// A request for the engine's named service. The output has the size that the result must have.
struct Call {
    Iv parameters;
    Bytes input;
    Bytes output;
};

/// The module's side of one ring. It uses the key slot that has the ring's number.
class alignas(GPUCRYPT_LINE) Sender {
public:
    /// The arena must be clear, and its engine stopped.
    Sender(const Arena& arena, u32 ring);

    /// For the cells to come. None may be in flight.
    void use_key(Operation operation, std::span<const u8> key);
    void use_service() {
        cells.heading = {};
        cells.heading.op = GPUCRYPT_OP_SERVICE;
    }

    /// After a change to `slot`, which is the first of its copies.
    void copy_slot() const { std::fill_n(slot + 1, GPUCRYPT_KEY_COPIES - 1, *slot); }

    /// Sends and takes what it can. Throws if the engine refused a cell, and Distrusted at a
    /// wrong result. Returns whether the message is done.
    bool advance(gpucrypt_message& message);

    gpucrypt_cells cells{};
    gpucrypt_key_slot* slot;

private:
    std::vector<gpucrypt_note> notes_;
    u32 slot_number_;
    u32 generations_ = 0;
};

/// `input` and `result` must be as gpucrypt_message says.
gpucrypt_message make_message(std::span<const u8> input, u8* result, const Iv& iv,
                              u32 sector_bytes = 0);

/// One thread at a time may use each ring.
class Loopback {
public:
    /// No result may take longer. It is generous, for sanitizers and emulated machines.
    static constexpr std::chrono::seconds patience{60};

    /// It needs a key slot for each ring that is sent a key.
    Loopback(Engine& engine, const gpucrypt_geometry& geometry, const LaunchLimits& limits = {});
    ~Loopback();
    Loopback(const Loopback&) = delete;
    Loopback& operator=(const Loopback&) = delete;

    [[nodiscard]] const Arena& arena() const { return arena_; }
    Sender& sender(u32 ring) { return senders_[ring]; }

    /// As the module does.
    void warm_up();
    void kick();
    [[nodiscard]] bool is_crowded() const { return gpucrypt_load(&arena_.control().crowded) != 0; }

    /// Clears a ring's key slot, and waits until the engine has let go of its key.
    void erase_key(u32 ring);

    /// Throws if the engine has failed, or if a wait that began at `since` has gone on too long.
    void check_progress(Clock::time_point since) const;

    /// With the key that the ring's sender has.
    void run(gpucrypt_message message, u32 ring = 0);

    /// One after another.
    void crypt(std::span<Message> messages, u32 ring = 0);
    void call(std::span<Call> calls, u32 ring = 0);

private:
    void wake() const;
    void serve();

    Arena arena_;
    Server server_;
    std::vector<Sender> senders_;
    UniqueFd doorbell_;
    u32 woken_ = 0;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
    std::thread worker_;
};

}  // namespace gpucrypt
