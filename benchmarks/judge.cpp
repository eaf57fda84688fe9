// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/judge.h"

#include "benchmarks/noise.h"

namespace gpucrypt::bench {
namespace {

u32 best_time_ns(const auto& work) {
    constexpr int repeats = 8;
    Duration best = Duration::max();
    for (int attempt = 0; attempt < 8; ++attempt) {
        const auto start = Clock::now();
        for (int i = 0; i < repeats; ++i) {
            work();
        }
        best = std::min<Duration>(best, Clock::now() - start);
    }
    return best.count() / repeats + 1;
}

}  // namespace

gpucrypt_costs time_costs(const OpenSsl& openssl, Operation operation, u32 length) {
    Bytes key(longest_key(operation));
    fill_with_noise(key, 0);
    CpuPeer cipher(openssl, operation, key);
    Bytes one(length);
    Bytes other(length);
    const auto copy = [&] {
        other[0] = gpucrypt_copy_and_sum(0, 0, other.data(), one.data(), length);
        one[0] = gpucrypt_copy_and_sum(0, 0, one.data(), other.data(), length);
        other = one;
    };
    return {best_time_ns([&] { cipher.crypt({}, one, other.data()); }), best_time_ns(copy)};
}

Judge::Judge(gpucrypt_costs costs, u32 length)
    : length_(length), costs_(costs), can_gain_(gpucrypt_can_gain(costs, length)) {}

bool Judge::offloads(Loopback& loopback, u32 thread) {
    if (!can_gain_ || loopback.is_crowded()) {
        return false;
    }
    u32& unreported = unreported_.at(thread).bytes;
    unreported += length_;
    if (unreported >= report_bytes_) {
        if (const std::unique_lock hold(busy_, std::try_to_lock); hold) {
            report(loopback, std::exchange(unreported, 0));
        }
    }
    return offloads_;
}

void Judge::report(Loopback& loopback, u32 bytes) {
    const u64 requests = bytes / length_;
    const gpucrypt_traffic traffic{bytes, requests * costs_.cipher_ns,
                                   requests * gpucrypt_offload_ns(costs_, length_),
                                   waited_ns_.exchange(0)};
    gpucrypt_policy_report(&policy_, &traffic, Duration(Clock::now().time_since_epoch()).count());
    if (std::exchange(policy_.wants_warm_up, false)) {
        loopback.warm_up();
    }
    if (offloads_ != gpucrypt_policy_offloads(&policy_) ||
        report_bytes_ != gpucrypt_policy_report_bytes(&policy_)) {
        offloads_ = gpucrypt_policy_offloads(&policy_);
        report_bytes_ = gpucrypt_policy_report_bytes(&policy_);
    }
}

}  // namespace gpucrypt::bench
