// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/selftest/loopback.h"

#include <sys/eventfd.h>

#include <algorithm>

namespace gpucrypt {

Sender::Sender(const Arena& arena, u32 ring)
    : notes_(std::size_t{arena.geometry().ring_depth} * GPUCRYPT_ROWS),
      slot_number_(ring % arena.geometry().key_slots) {
    u8* start = arena.bytes().data();
    slot =
        reinterpret_cast<gpucrypt_key_slot*>(start + gpucrypt_layout_of(&arena.geometry()).keys) +
        slot_number_ * GPUCRYPT_KEY_COPIES;
    gpucrypt_cells_init(&cells, start, &arena.geometry(), ring, notes_.data());
}

void Sender::use_key(Operation operation, std::span<const u8> key) {
    if (key.size() > GPUCRYPT_MAX_KEY) {
        fail("a key of {} bytes does not fit in a slot", key.size());
    }
    std::ranges::copy(key, slot->key);
    slot->generation = ++generations_;
    copy_slot();
    cells.heading = {};
    cells.heading.op = operation.number();
    cells.heading.key_bytes = key.size();
    cells.heading.key_slot = slot_number_;
    cells.heading.key_generation = generations_;
    cells.key_sum = gpucrypt_key_sum(key.data(), key.size());
}

bool Sender::advance(gpucrypt_message& message) {
    const gpucrypt_progress progress = gpucrypt_message_take(&message, &cells);
    if (message.failed != GPUCRYPT_CHECK_NONE) {
        throw Distrusted(
            fmt::format("the engine gave a wrong result (check {} failed): do not use it",
                        gpucrypt_check_name(message.failed)));
    }
    if (progress > GPUCRYPT_CELL_PENDING || !gpucrypt_cells_advance(&cells)) {
        fail("the engine refused a request or broke the protocol");
    }
    gpucrypt_message_send(&message, &cells);
    return progress == GPUCRYPT_CELL_DONE;
}

gpucrypt_message make_message(std::span<const u8> input, u8* result, const Iv& iv,
                              u32 sector_bytes) {
    gpucrypt_message message{};
    message.input = input.data();
    message.result = result;
    message.length = input.size();
    message.sector_bytes = sector_bytes;
    std::memcpy(message.iv, iv.data(), iv.size());
    return message;
}

Loopback::Loopback(Engine& engine, const gpucrypt_geometry& geometry, const LaunchLimits& limits)
    : arena_(geometry, engine.info().numa_node),
      server_(engine, arena_, limits),
      doorbell_(checked(::eventfd(0, EFD_CLOEXEC), "create an event")) {
    senders_.reserve(geometry.ring_count);
    for (u32 ring = 0; ring < geometry.ring_count; ++ring) {
        senders_.emplace_back(arena_, ring);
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

void Loopback::erase_key(u32 ring) {
    gpucrypt_control& control = arena_.control();
    *sender(ring).slot = {};
    sender(ring).copy_slot();
    const u32 ticket = gpucrypt_load(&control.erase_requested) + 1;
    gpucrypt_store_release(&control.erase_requested, ticket);
    kick();
    for (const auto since = Clock::now();
         gpucrypt_load_acquire(&control.erase_confirmed) != ticket;) {
        check_progress(since);
        std::this_thread::yield();
    }
}

void Loopback::run(gpucrypt_message message, u32 ring) {
    Sender& own = sender(ring);
    auto since = Clock::now();
    for (u32 sent = 0; !own.advance(message); sent = message.sent) {
        if (message.sent != sent) {
            kick();
            since = Clock::now();
        } else if (Clock::now() - since > std::chrono::microseconds(100)) {
            check_progress(since);
            std::this_thread::yield();
        }
    }
}

void Loopback::crypt(std::span<Message> messages, u32 ring) {
    for (const Message* last = nullptr; Message & message : messages) {
        const std::size_t length = message.data.size();
        if (length == 0 || length > GPUCRYPT_MAX_REQUEST ||
            (message.op != Op::ctr && length % block_bytes != 0)) {
            fail("a message is empty, too long, or ends in part of a block");
        }
        if (last == nullptr || last->key != message.key ||
            last->operation() != message.operation()) {
            sender(ring).use_key(message.operation(), message.key);
        }
        message.data.resize(gpucrypt_round_up(length, GPUCRYPT_ROW));
        const Bytes input = message.data;
        run(make_message(std::span(input).first(length), message.data.data(), message.iv,
                         message.sector_bytes),
            ring);
        message.data.resize(length);
        last = &message;
    }
}

void Loopback::call(std::span<Call> calls, u32 ring) {
    sender(ring).use_service();
    for (Call& one : calls) {
        gpucrypt_message message = make_message(one.input, one.output.data(), one.parameters);
        message.result_length = one.output.size();
        if (!gpucrypt_message_fits(&message, arena_.geometry().ring_depth)) {
            fail("a call is too long for the ring");
        }
        run(message, ring);
    }
}

}  // namespace gpucrypt
