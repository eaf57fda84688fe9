// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An owner for a file descriptor, and waiting on descriptors.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <span>
#include <utility>

#include "gpu_worker/support/error.h"

namespace gpucrypt {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;
inline constexpr Duration forever = Duration::max();

inline Duration time_until(Clock::time_point moment) {
    return std::max<Duration>(moment - Clock::now(), Duration::zero());
}

class UniqueFd {
public:
    explicit UniqueFd(int number = -1) : number_(number) {}
    UniqueFd(UniqueFd&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    UniqueFd& operator=(UniqueFd&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~UniqueFd() {
        if (number_ >= 0) {
            ::close(number_);
        }
    }

    [[nodiscard]] int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_;
};

inline pollfd for_input(int descriptor) { return {descriptor, POLLIN, 0}; }

/// Returns whether any is ready.
inline bool wait_for(std::span<pollfd> watched, Duration limit) {
    const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(limit);
    const timespec time{seconds.count(), (limit - seconds).count()};
    const int ready =
        ::ppoll(watched.data(), watched.size(), limit == forever ? nullptr : &time, nullptr);
    return !(ready < 0 && errno == EINTR) && checked(ready, "wait for input") > 0;
}

inline bool wait_for_input(int descriptor, Duration limit) {
    pollfd watched = for_input(descriptor);
    return wait_for({&watched, 1}, limit);
}

}  // namespace gpucrypt
