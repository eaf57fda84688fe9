// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A worker and a producer in one process, with the module's producer.h and no module.
// The self-test, the benchmarks and the tests drive an engine through this.
#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "crypto_provider/shared/producer.h"
#include "gpu_worker/operation.h"
#include "gpu_worker/server.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {

using Iv = std::array<u8, GPUCRYPT_IV_BYTES>;

/// `kin` is as in gpucrypt_transfer.
inline gpucrypt_transfer make_transfer(std::size_t length, const Iv& iv,
                                       const void* kin = nullptr) {
    gpucrypt_transfer transfer{nullptr, kin, {}, static_cast<u32>(length)};
    std::copy(iv.begin(), iv.end(), transfer.iv);
    return transfer;
}

/// A request that carries its own key and data. The result replaces the data.
struct Message {
    Op op;
    Bytes key;
    Iv iv{};
    Bytes data;
    CipherId cipher = CipherId::aes;

    [[nodiscard]] Operation operation() const { return {op, cipher}; }
};

/// A request for the engine's named service. The output has the size that the result must have.
struct Call {
    Iv parameters;
    Bytes input;
    Bytes output;

    [[nodiscard]] u32 result_offset() const { return gpucrypt_result_offset(input.size()); }
    [[nodiscard]] u32 ring_bytes() const { return result_offset() + output.size(); }

    void describe(gpucrypt_order& order) const {
        order.descriptor.op = GPUCRYPT_OP_SERVICE;
        order.descriptor.length = input.size();
    }
};

class Loopback {
public:
    /// No result may take longer. It is generous, for sanitizers and emulated machines.
    static constexpr std::chrono::seconds patience{60};

    Loopback(Engine& engine, const gpucrypt_geometry& geometry, const LaunchLimits& limits = {});
    ~Loopback();
    Loopback(const Loopback&) = delete;
    Loopback& operator=(const Loopback&) = delete;

    [[nodiscard]] const Arena& arena() const { return arena_; }
    /// One thread at a time may use a producer.
    gpucrypt_producer& producer(u32 index) { return rings_[index].producer; }

    /// As the module does.
    void warm_up();
    [[nodiscard]] bool is_crowded() const { return gpucrypt_load(&arena_.control().crowded) != 0; }

    /// Puts a key in a slot that no request in flight names. Returns an order that uses it.
    gpucrypt_order load_key(u32 slot, Operation operation, std::span<const u8> key);

    /// Clears a slot, and waits until the engine has let go of its key.
    void erase_key(u32 slot);

    /// Sends a batch of the waiting transfers, and returns how many. `Owner` has the members of
    /// gpucrypt_hooks, but for `bare`.
    template <class Owner>
    u32 send(u32 index, Owner& owner, bool bare = false) {
        const u32 sent =
            bare ? gpucrypt_producer_send(&producer(index), &hooks<Owner, true>, &owner)
                 : gpucrypt_producer_send(&producer(index), &hooks<Owner, false>, &owner);
        if (sent != 0) {
            kick();
        }
        return sent;
    }

    /// Collects a batch of results, and returns how many. Throws if the engine refused a request,
    /// and Distrusted at a wrong result.
    template <class Owner>
    u32 collect(u32 index, Owner& owner, bool bare = false) {
        const int count =
            bare ? gpucrypt_producer_collect(&producer(index), &hooks<Owner, true>, &owner)
                 : gpucrypt_producer_collect(&producer(index), &hooks<Owner, false>, &owner);
        if (count < 0) {
            report_fault(index);
        }
        return count;
    }

    /// Throws if the engine has failed, or if a wait that began at `since` has gone on too long.
    void check_progress(Clock::time_point since) const;

    /// Runs the messages through one ring, as many at a time as it takes. Threads that do this
    /// at once use different rings, and each ring has an equal share of the key slots.
    void crypt(std::span<Message> messages, u32 index = 0);

    /// The same, for calls.
    void call(std::span<Call> calls, u32 index = 0);

private:
    struct alignas(GPUCRYPT_LINE) Ring {
        gpucrypt_producer producer;
        std::vector<gpucrypt_slot> slots;
        Bytes scratch;
    };

    template <class Owner, bool Bare>
    static constexpr gpucrypt_hooks hooks = {
        [](void* owner, gpucrypt_transfer* transfer, gpucrypt_order* order) {
            static_cast<Owner*>(owner)->describe(*transfer, *order);
            return true;
        },
        [](void* owner, gpucrypt_transfer* transfer, u8* scratch) -> const u8* {
            return static_cast<Owner*>(owner)->input(*transfer, scratch);
        },
        [](void* owner, gpucrypt_transfer* transfer, const u8* result) {
            static_cast<Owner*>(owner)->copy_out(*transfer, result);
        },
        Bare};

    [[nodiscard]] gpucrypt_key_slot& key_slot(u32 slot) const;
    [[noreturn]] void report_fault(u32 index);
    void kick();
    void wake() const;
    void serve();

    Arena arena_;
    Server server_;
    std::vector<Ring> rings_;
    UniqueFd doorbell_;
    u32 woken_ = 0;
    std::atomic<u32> generations_ = 0;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
    std::thread worker_;
};

}  // namespace gpucrypt
