// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/loopback.h"

#include <sys/eventfd.h>

#include <algorithm>

namespace gpucrypt {

Loopback::Loopback(Engine& engine, const gpucrypt_geometry& geometry, const Pacing& pacing)
    : arena_(geometry, engine.info().numa_node),
      server_(engine, arena_, pacing),
      rings_(geometry.ring_count),
      doorbell_(checked(::eventfd(0, EFD_CLOEXEC), "create an event")) {
    for (u32 i = 0; i < geometry.ring_count; ++i) {
        rings_[i].pages.resize(geometry.ring_depth);
        gpucrypt_ring_init(&ring(i), arena_.bytes().data(), &geometry, i, rings_[i].pages.data());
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

gpucrypt_descriptor Loopback::load_key(u32 slot, aes::Op op, std::span<const u8> key) {
    if (slot >= arena_.geometry().key_slots || key.size() > GPUCRYPT_MAX_KEY) {
        fail("a key of {} bytes does not fit in slot {}", key.size(), slot);
    }
    gpucrypt_descriptor descriptor{};
    descriptor.op = static_cast<u8>(op);
    descriptor.key_bytes = key.size();
    descriptor.key_slot = slot;
    descriptor.key_generation = ++generations_;
    std::ranges::copy(key, key_slot(slot).key);
    key_slot(slot).generation = descriptor.key_generation;
    return descriptor;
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

int Loopback::take(u32 index) {
    const int tag = gpucrypt_ring_take(&ring(index));
    if (tag == GPUCRYPT_RING_FAULT) {
        fail("the engine refused a request or broke the protocol: completion {:#018x}",
             gpucrypt_ring_next_word(&ring(index)));
    }
    return tag;
}

void Loopback::crypt(std::span<Message> messages, u32 index) {
    gpucrypt_ring& own = ring(index);
    const u32 slots = arena_.geometry().key_slots / arena_.geometry().ring_count;
    if (slots == 0 || !std::ranges::all_of(messages, [&](const Message& message) {
            return message.data.size() <= GPUCRYPT_MAX_REQUEST &&
                   gpucrypt_ring_fits(&own, message.data.size());
        })) {
        fail("a message is empty or too long for the ring, or there are too few key slots");
    }
    std::vector<std::pair<Message*, u32>> by_tag(own.depth);
    std::vector<u32> users(slots);
    u32 in_flight = 0;
    const auto collect_one = [&] {
        int tag = 0;
        for (const auto since = Clock::now(); (tag = take(index)) < 0; std::this_thread::yield()) {
            check_progress(since);
        }
        Bytes& data = by_tag[tag].first->data;
        --users[by_tag[tag].second];
        std::copy_n(gpucrypt_ring_data(&own, tag), data.size(), data.begin());
        gpucrypt_ring_release(&own, tag);
        --in_flight;
    };

    gpucrypt_descriptor descriptor{};
    const Bytes* key = nullptr;
    u32 slot = 0;
    for (Message& message : messages) {
        if (key == nullptr || *key != message.key) {
            while ((slot = std::ranges::find(users, 0) - users.begin()) == slots) {
                collect_one();
            }
            key = &message.key;
            descriptor = load_key(index * slots + slot, message.op, *key);
        }
        int tag = 0;
        while ((tag = gpucrypt_ring_reserve(&own, message.data.size())) < 0) {
            collect_one();
        }
        descriptor.op = static_cast<u8>(message.op);
        std::ranges::copy(message.iv, descriptor.iv);
        std::ranges::copy(message.data, gpucrypt_ring_data(&own, tag));
        by_tag[tag] = {&message, slot};
        ++users[slot];
        ++in_flight;
        gpucrypt_ring_publish(&own, tag, &descriptor);
        kick();
    }
    while (in_flight != 0) {
        collect_one();
    }
}

}  // namespace gpucrypt
