// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/load_thread.h"

#include <sys/prctl.h>

#include "benchmarks/copy_out.h"
#include "benchmarks/noise.h"
#include "crypto_provider/shared/producer.h"

namespace gpucrypt::bench {
namespace {

/// As the module's default verify_every.
constexpr u32 check_every = 4096;
/// Shares no factor with a batch, so that every place in one is timed.
constexpr u32 time_every = 17;
/// Submitted between looks for results.
constexpr u32 batch_bytes = 64 * 1024;

u64 now_ns() { return Duration(Clock::now().time_since_epoch()).count(); }

Iv iv_of(u64 number) {
    Iv iv{};
    std::memcpy(iv.data(), &number, sizeof number);
    return iv;
}

Bytes key_for(Operation operation, u64 seed) {
    Bytes key(longest_key(operation));
    fill_with_noise(key, seed);
    return key;
}

}  // namespace

LoadThread::LoadThread(Loopback& loopback, u32 index, const Point& point, const OpenSsl& openssl,
                       const Slice& slice, Judge* judge)
    : loopback_(loopback),
      index_(index),
      producer_(loopback.producer(index)),
      point_(point),
      slice_(slice),
      position_(slice.position),
      key_(key_for(point.operation, index)),
      cipher_(openssl, point.operation, key_),
      order_(loopback.load_key(index, point.operation, key_)),
      judge_(judge),
      flights_(producer_.ring.depth / gpucrypt_pages_for(point.bytes) *
               (has_runs(point.operation.op) ? divide_up(GPUCRYPT_PAGE, point.bytes) : 1)),
      expected_(point.bytes) {
    tally_.latencies_ns.reserve(1 << 14);
    for (Flight& flight : flights_) {
        spare_flights_.push_back(&flight);
    }
}

Tally LoadThread::run(Clock::time_point deadline) {
    ::prctl(PR_SET_TIMERSLACK, 1);  // The module's timer has none.
    for (bool open = true; open || in_flight_ != 0; open = open && Clock::now() < deadline) {
        for (u32 at = 0; open && at < batch_bytes && has_room(); at += point_.bytes) {
            submit();
        }
        for (u32 sent = 1; unsent_ != 0 && sent != 0; unsent_ -= sent) {
            sent = loopback_.send(index_, *this, is_bare());
        }
        while (in_flight_ != 0 && !collect() && !(open && has_room())) {
            wait();
        }
    }
    slice_.position = position_;
    return std::move(tally_);
}

bool LoadThread::has_room() const {
    return in_flight_ < point_.depth && (point_.path != Path::in_arena || !spare_flights_.empty());
}

void LoadThread::submit() {
    if (position_ + point_.bytes > slice_.input.size()) {
        position_ = 0;
    }
    // dm-crypt and eCryptfs decrypt in place, and encrypt into other pages.
    u8* input = &slice_.input[position_];
    u8* output = decrypts(point_.operation.op) ? input : slice_.output + position_;
    position_ += point_.bytes;
    const u64 number = submitted_++;
    const u64 sent_ns = number % time_every == 0 ? now_ns() : 0;

    const bool wanted =
        judge_ != nullptr ? judge_->offloads(loopback_, index_) : point_.path != Path::never;
    if (wanted && !spare_flights_.empty()) {
        Flight& flight = *spare_flights_.back();
        spare_flights_.pop_back();
        flight = {make_transfer(point_.bytes, iv_of(number),
                                has_runs(point_.operation.op) ? this : nullptr),
                  is_bare() ? nullptr : input, output, number, sent_ns};
        gpucrypt_prefetch(input, is_bare() ? 0 : point_.bytes);
        gpucrypt_transfers_add(&producer_.waiting, &flight);
        ++in_flight_;
        if (++unsent_ * point_.bytes >= gpucrypt_run_bytes(&producer_.ring, point_.bytes)) {
            unsent_ -= loopback_.send(index_, *this, is_bare());
        }
        return;
    }
    cipher_.crypt(iv_of(number), {input, point_.bytes}, output);
    ++tally_.on_cpu;
    if (sent_ns != 0) {
        tally_.latencies_ns.push_back(now_ns() - sent_ns);
    }
}

void LoadThread::describe(gpucrypt_transfer& /*first*/, gpucrypt_order& order) const {
    order = order_;
}

const u8* LoadThread::input(gpucrypt_transfer& transfer, u8* scratch) {
    const auto& flight = static_cast<Flight&>(transfer);
    const u8* data = flight.input != nullptr ? flight.input : scratch;
    if (until_check_ != 0) {
        --until_check_;
    } else if (checked_ == nullptr) {
        cipher_.crypt(iv_of(flight.number), {data, point_.bytes}, expected_.data());
        checked_ = &flight;
        until_check_ = check_every - 1;
    }
    return data;
}

void LoadThread::copy_out(gpucrypt_transfer& transfer, const u8* result) {
    auto& flight = static_cast<Flight&>(transfer);
    if (flight.input != nullptr) {
        bench::copy_out(flight.output, {result, point_.bytes}, decrypts(point_.operation.op));
    }
    if (flight.sent_ns != 0) {
        tally_.latencies_ns.push_back(now_ns() - flight.sent_ns);
    }
    if (&flight == checked_) {
        if (std::memcmp(result, expected_.data(), point_.bytes) != 0) {
            throw Distrusted("a result differs from the CPU's: do not use this engine");
        }
        checked_ = nullptr;
        ++tally_.checked;
    }
    spare_flights_.push_back(&flight);
}

bool LoadThread::collect() {
    const auto arrived = waiting_ ? Clock::now() : waiting_since_;
    const u32 count = loopback_.collect(index_, *this, is_bare());
    if (count == 0) {
        return false;
    }
    finish_copies();
    in_flight_ -= count;
    tally_.offloaded += count;
    if (std::exchange(waiting_, false) && judge_ != nullptr) {
        judge_->add_wait(arrived - waiting_since_);
    }
    return true;
}

void LoadThread::wait() {
    if (!std::exchange(waiting_, true)) {
        waiting_since_ = Clock::now();
    }
    const auto deadline = waiting_since_ + Duration(GPUCRYPT_SPIN_NS);
    while (!gpucrypt_ring_ready(&producer_.ring)) {
        if (gpucrypt_ring_is_deep(&producer_.ring) || Clock::now() >= deadline) {
            std::this_thread::sleep_for(Duration(GPUCRYPT_POLL_NS));
            return loopback_.check_progress(waiting_since_);
        }
    }
}

}  // namespace gpucrypt::bench
