// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A warp on the host: 32 coroutines that take turns at every sync, shuffle and ballot.
#pragma once

#include <ucontext.h>

#include <array>
#include <functional>
#include <utility>

#include "ctr_xts_kernels/block.h"
#include "gpu_worker/support/mapping.h"

namespace gpucrypt::test {

class LockstepTeam {
public:
    static constexpr u32 size = 32;

    static void run(const std::function<void()>& work) {
        constexpr std::size_t stack_bytes = 128 << 10;
        static const Mapping stacks(size * stack_bytes);
        ucontext_t caller{};
        task = &work;
        for (u32 i = 0; i < size; ++i) {
            ::getcontext(&lanes[i]);
            lanes[i].uc_stack = {&stacks.bytes()[i * stack_bytes], 0, stack_bytes};
            lanes[i].uc_link = i + 1 < size ? &lanes[i + 1] : &caller;
            ::makecontext(&lanes[i], play, 0);
        }
        current = 0;
        ::swapcontext(&caller, lanes.data());
    }

    static u32 rank() { return current; }

    static void sync() {
        const u32 own = std::exchange(current, (current + 1) % size);
        ::swapcontext(&lanes[own], &lanes[current]);
    }

    static u32 shuffle(u32 value, u32 from) { return exchange(value)[from % size]; }

    static u32 ballot(bool vote) {
        const auto& votes = exchange(vote ? 1U << current : 0);
        u32 all = 0;
        for (const u32 bit : votes) {
            all |= bit;
        }
        return all;
    }

private:
    static void play() {
        (*task)();
        ++current;
    }

    /// Two tables take turns, since a lane may post again before the next has read.
    static const std::array<u32, size>& exchange(u32 value) {
        auto& table = posted[exchanges[current]++ % 2];
        table[current] = value;
        sync();
        return table;
    }

    static inline const std::function<void()>* task;
    static inline std::array<ucontext_t, size> lanes;
    static inline std::array<std::array<u32, size>, 2> posted;
    static inline std::array<u32, size> exchanges;
    static inline u32 current;
};

}  // namespace gpucrypt::test
