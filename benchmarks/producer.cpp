// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/producer.h"

#include <sys/prctl.h>

#include "benchmarks/copy_out.h"
#include "benchmarks/noise.h"
#include "crypto_provider/pacing.h"

namespace gpucrypt::bench {
namespace {

/// As the module's default verify_every.
constexpr u32 check_every = 4096;
/// Shares no factor with a batch, so that every place in one is timed.
constexpr u32 time_every = 17;

u64 now_ns() { return Duration(Clock::now().time_since_epoch()).count(); }

Bytes key_for(aes::Op op, u64 seed) {
    Bytes key(op == aes::Op::copy ? 0 : aes::is_xts(op) ? 64 : 32);
    fill_with_noise(key, seed);
    return key;
}

}  // namespace

Producer::Producer(Loopback& loopback, u32 index, const Point& point, const OpenSsl& openssl,
                   const Territory& territory, gpucrypt_flow& flow)
    : loopback_(loopback),
      index_(index),
      ring_(loopback.ring(index)),
      point_(point),
      territory_(territory),
      position_(territory.position),
      key_(key_for(point.op, index)),
      cipher_(openssl, point.op, key_),
      descriptor_(loopback.load_key(index, point.op, key_)),
      flow_(flow),
      flights_(ring_.depth),
      expected_(point.bytes) {
    tally_.latencies_ns.reserve(1 << 14);
}

Tally Producer::run(Clock::time_point deadline) {
    ::prctl(PR_SET_TIMERSLACK, GPUCRYPT_MIN_NAP_US * 1000 / 2);  // As the module's naps have.
    for (bool open = true; open || in_flight_ != 0; open = open && Clock::now() < deadline) {
        for (u32 i = 0; open && i < GPUCRYPT_REAP_BATCH && has_room(); ++i) {
            submit();
        }
        while (in_flight_ != 0 && !reap() && !(open && has_room())) {
            wait();
        }
    }
    territory_.position = position_;
    return std::move(tally_);
}

bool Producer::has_room() const {
    return in_flight_ < point_.depth &&
           (point_.path != Path::in_arena || ring_.free_pages >= gpucrypt_pages_for(point_.bytes));
}

void Producer::submit() {
    if (position_ + point_.bytes > territory_.input.size()) {
        position_ = 0;
    }
    // dm-crypt and eCryptfs decrypt in place, and encrypt into other pages.
    u8* input = &territory_.input[position_];
    u8* output = aes::decrypts(point_.op) ? input : territory_.output + position_;
    position_ += point_.bytes;
    std::memcpy(iv_.data(), &submitted_, sizeof submitted_);
    const u64 sent_ns = submitted_++ % time_every == 0 ? now_ns() : 0;

    const bool automatic = point_.path == Path::automatic;
    const bool wanted = automatic ? gpucrypt_flow_decide(&flow_, point_.bytes) == GPUCRYPT_OFFLOAD
                                  : point_.path != Path::never;
    if (wanted && offload(input, output, sent_ns)) {
        return;
    }
    if (wanted && automatic) {
        gpucrypt_flow_spilled(&flow_, point_.bytes);
    }
    run_on_cpu(input, output, automatic && !wanted && gpucrypt_cost_due(&flow_.cipher));
    if (sent_ns != 0) {
        tally_.latencies_ns.push_back(now_ns() - sent_ns);
    }
}

void Producer::run_on_cpu(const u8* input, u8* output, bool timed) {
    const u64 start = timed ? now_ns() : 0;
    cipher_.crypt(iv_, {input, point_.bytes}, output);
    if (timed) {
        gpucrypt_flow_timed_cipher(&flow_, point_.bytes, now_ns() - start);
    }
    ++tally_.on_cpu;
}

bool Producer::offload(const u8* input, u8* output, u64 sent_ns) {
    const int tag = gpucrypt_ring_reserve(&ring_, point_.bytes);
    if (tag < 0) {
        return false;
    }
    u8* data = gpucrypt_ring_data(&ring_, tag);
    u64 start = 0;
    if (point_.path == Path::automatic) {
        gpucrypt_flow_sent(&flow_, point_.bytes, flow_.in_flight != 0 ? 0 : now_ns());
        start = gpucrypt_cost_due(&flow_.copies) ? now_ns() : 0;
    }
    if (point_.path != Path::in_arena) {
        gpucrypt_prefetch_copy(data, input, point_.bytes);
        std::memcpy(data, input, point_.bytes);
    }
    flights_[tag] = {sent_ns, output, start != 0 ? static_cast<u32>(now_ns() - start + 1) : 0};

    if (until_check_ != 0) {
        --until_check_;
    } else if (checked_tag_ < 0) {
        cipher_.crypt(iv_, {data, point_.bytes}, expected_.data());
        checked_tag_ = tag;
        until_check_ = check_every - 1;
    }
    std::ranges::copy(iv_, descriptor_.iv);
    gpucrypt_ring_publish(&ring_, tag, &descriptor_);
    loopback_.kick();
    ++in_flight_;
    return true;
}

bool Producer::reap() {
    u32 count = 0;
    for (int tag = 0; count < GPUCRYPT_REAP_BATCH && (tag = loopback_.take(index_)) >= 0; ++count) {
        collect(tag);
    }
    if (count == 0) {
        return false;
    }
    finish_copies();
    if (point_.path == Path::automatic) {
        const u64 now = now_ns();
        for (u32 i = 0; i < count; ++i) {
            gpucrypt_flow_finished(&flow_, point_.bytes, now);
        }
    }
    in_flight_ -= count;
    tally_.offloaded += count;
    nap_state_ = 0;
    return true;
}

void Producer::collect(u32 tag) {
    const Flight& flight = flights_[tag];
    const u8* data = gpucrypt_ring_data(&ring_, tag);
    if (point_.path != Path::in_arena) {
        const u64 start = flight.copy_in_ns != 0 ? now_ns() : 0;
        copy_out(flight.output, {data, point_.bytes}, aes::decrypts(point_.op));
        if (start != 0) {
            gpucrypt_cost_sample(&flow_.copies, point_.bytes, flight.copy_in_ns + now_ns() - start);
        }
    }
    if (flight.sent_ns != 0) {
        tally_.latencies_ns.push_back(now_ns() - flight.sent_ns);
    }
    if (static_cast<int>(tag) == checked_tag_) {
        if (std::memcmp(data, expected_.data(), point_.bytes) != 0) {
            throw Distrusted("a result differs from OpenSSL's: do not use this engine");
        }
        checked_tag_ = GPUCRYPT_RING_NONE;
        ++tally_.checked;
    }
    gpucrypt_ring_release(&ring_, tag);
}

void Producer::wait() {
    if (nap_state_ == 0) {
        waiting_since_ = Clock::now();
    }
    if (const u32 nap_us = gpucrypt_next_nap_us(&ring_, &nap_state_); nap_us != 0) {
        std::this_thread::sleep_for(std::chrono::microseconds(nap_us));
        loopback_.check_progress(waiting_since_);
        return;
    }
    const auto deadline = waiting_since_ + Duration(GPUCRYPT_SPIN_NS);
    while (!gpucrypt_ring_ready(&ring_) && Clock::now() < deadline) {
    }
}

}  // namespace gpucrypt::bench
