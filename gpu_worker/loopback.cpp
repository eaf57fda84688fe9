// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/loopback.h"

#include <sys/eventfd.h>

#include <algorithm>

namespace gpucrypt {
namespace {

struct Parcel : gpucrypt_transfer {
    Message* message;
    gpucrypt_order keyed;
};

/// Carries messages through a ring, and counts those that use each key slot.
struct Courier {
    static Parcel& parcel(gpucrypt_transfer& transfer) { return static_cast<Parcel&>(transfer); }

    static void describe(gpucrypt_transfer& transfer, gpucrypt_order& order) {
        order = parcel(transfer).keyed;
        order.descriptor.op = parcel(transfer).message->operation().number();
    }
    static const u8* input(gpucrypt_transfer& transfer, u8* /*scratch*/) {
        return parcel(transfer).message->data.data();
    }
    void copy_out(gpucrypt_transfer& transfer, const u8* result) {
        std::copy_n(result, transfer.length, parcel(transfer).message->data.begin());
        --users[parcel(transfer).keyed.descriptor.key_slot - first_slot];
        --in_flight;
    }

    u32 first_slot;
    std::vector<u32> users;
    u32 in_flight = 0;
};

struct CallCourier {
    struct Parcel : gpucrypt_transfer {
        Call* call;
    };

    static Call& call(gpucrypt_transfer& transfer) { return *static_cast<Parcel&>(transfer).call; }

    static void describe(gpucrypt_transfer& transfer, gpucrypt_order& order) {
        call(transfer).describe(order);
    }
    static const u8* input(gpucrypt_transfer& transfer, u8* /*scratch*/) {
        return call(transfer).input.data();
    }
    static void copy_out(gpucrypt_transfer& transfer, const u8* result) {
        Bytes& output = call(transfer).output;
        std::copy_n(result + call(transfer).result_offset(), output.size(), output.begin());
    }
};

}  // namespace

Loopback::Loopback(Engine& engine, const gpucrypt_geometry& geometry, const LaunchLimits& limits)
    : arena_(geometry, engine.info().numa_node),
      server_(engine, arena_, limits),
      rings_(geometry.ring_count),
      doorbell_(checked(::eventfd(0, EFD_CLOEXEC), "create an event")) {
    for (u32 i = 0; i < geometry.ring_count; ++i) {
        rings_[i].slots.resize(geometry.ring_depth);
        rings_[i].scratch.resize(gpucrypt_scratch_bytes(geometry.ring_depth));
        producer(i).scratch = rings_[i].scratch.data();
        gpucrypt_ring_init(&producer(i).ring, arena_.bytes().data(), &geometry, i,
                           rings_[i].slots.data());
    }
    server_.start(geometry);
    worker_ = std::thread(&Loopback::serve, this);
}

Loopback::~Loopback() {
    stopping_ = true;
    wake();
    worker_.join();
}

void Loopback::serve() {
    try {
        while (!stopping_) {
            eventfd_t count = 0;
            if (wait_for_input(doorbell_.get(), server_.step())) {
                ::eventfd_read(doorbell_.get(), &count);
            }
        }
    } catch (const std::exception&) {
        failure_ = std::current_exception();
        failed_ = true;
    }
}

void Loopback::wake() const { ::eventfd_write(doorbell_.get(), 1); }

void Loopback::kick() {
    if (gpucrypt_worker_needs_waking(&arena_.control(), &woken_)) {
        wake();
    }
}

void Loopback::warm_up() {
    gpucrypt_store(&arena_.control().warm_up, 1U);
    kick();
}

void Loopback::check_progress(Clock::time_point since) const {
    if (failed_) {
        std::rethrow_exception(failure_);
    }
    if (Clock::now() - since > patience) {
        fail("the engine gave no answer in {} s", patience.count());
    }
}

gpucrypt_key_slot& Loopback::key_slot(u32 slot) const {
    u8* table = arena_.bytes().data() + gpucrypt_layout_of(&arena_.geometry()).keys;
    return reinterpret_cast<gpucrypt_key_slot*>(table)[slot];
}

gpucrypt_order Loopback::load_key(u32 slot, Operation operation, std::span<const u8> key) {
    if (slot >= arena_.geometry().key_slots || key.size() > GPUCRYPT_MAX_KEY) {
        fail("a key of {} bytes does not fit in slot {}", key.size(), slot);
    }
    gpucrypt_descriptor descriptor{};
    descriptor.op = operation.number();
    descriptor.key_bytes = key.size();
    descriptor.key_slot = slot;
    descriptor.key_generation = ++generations_;
    std::ranges::copy(key, key_slot(slot).key);
    key_slot(slot).generation = descriptor.key_generation;
    return {descriptor, gpucrypt_key_sum(key.data(), key.size())};
}

void Loopback::erase_key(u32 slot) {
    gpucrypt_control& control = arena_.control();
    key_slot(slot) = {};
    const u32 ticket = gpucrypt_load(&control.erase_requested) + 1;
    gpucrypt_store_release(&control.erase_requested, ticket);
    kick();
    for (const auto since = Clock::now();
         gpucrypt_load_acquire(&control.erase_confirmed) != ticket;) {
        check_progress(since);
        std::this_thread::yield();
    }
}

void Loopback::report_fault(u32 index) {
    if (const gpucrypt_check check = producer(index).failed_check; check != GPUCRYPT_CHECK_NONE) {
        throw Distrusted(
            fmt::format("the engine gave a wrong result (check {} failed): do not use it",
                        gpucrypt_check_name(check)));
    }
    const gpucrypt_ring& ring = producer(index).ring;
    fail("the engine refused a request or broke the protocol: completion {:#018x}",
         gpucrypt_ring_word_at(&ring, ring.head));
}

void Loopback::crypt(std::span<Message> messages, u32 index) {
    gpucrypt_producer& own = producer(index);
    const u32 slots = arena_.geometry().key_slots / arena_.geometry().ring_count;
    if (slots == 0 || !std::ranges::all_of(messages, [&](const Message& message) {
            return message.data.size() <= GPUCRYPT_MAX_REQUEST &&
                   gpucrypt_ring_fits(&own.ring, message.data.size());
        })) {
        fail("a message is empty or too long for the ring, or there are too few key slots");
    }
    Courier courier{index * slots, std::vector<u32>(slots)};
    const auto await_results = [&] {
        for (const auto since = Clock::now(); collect(index, courier) == 0;
             std::this_thread::yield()) {
            check_progress(since);
        }
    };

    const auto send_all = [&] {
        while (own.waiting.first != nullptr) {
            if (send(index, courier) == 0) {
                await_results();
            }
        }
    };

    std::vector<Parcel> parcels;
    parcels.reserve(messages.size());
    gpucrypt_order keyed{};
    const Message* leader = nullptr;
    u32 slot = 0;
    for (Message& message : messages) {
        const bool new_key = leader == nullptr || leader->key != message.key;
        if (new_key) {
            send_all();
            while ((slot = std::ranges::find(courier.users, 0) - courier.users.begin()) == slots) {
                await_results();
            }
            keyed = load_key(courier.first_slot + slot, message.operation(), message.key);
        }
        leader = new_key || leader->operation() != message.operation() ? &message : leader;
        parcels.push_back({make_transfer(message.data.size(), message.iv,
                                         has_runs(message.op) ? leader : nullptr),
                           &message, keyed});
        gpucrypt_transfers_add(&own.waiting, &parcels.back());
        ++courier.users[slot];
        ++courier.in_flight;
    }
    send_all();
    while (courier.in_flight != 0) {
        await_results();
    }
}

void Loopback::call(std::span<Call> calls, u32 index) {
    std::vector<CallCourier::Parcel> parcels;
    for (Call& one : calls) {
        if (!gpucrypt_ring_fits(&producer(index).ring, one.ring_bytes())) {
            fail("a call is too long for the ring");
        }
        parcels.push_back({make_transfer(one.ring_bytes(), one.parameters), &one});
    }
    for (auto& parcel : parcels) {
        gpucrypt_transfers_add(&producer(index).waiting, &parcel);
    }
    CallCourier courier;
    auto since = Clock::now();
    for (std::size_t left = calls.size(); left != 0; std::this_thread::yield()) {
        send(index, courier);
        if (const u32 finished = collect(index, courier); finished != 0) {
            left -= finished;
            since = Clock::now();
        }
        check_progress(since);
    }
}

}  // namespace gpucrypt
