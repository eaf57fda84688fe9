// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Wraps each cipher so that it suffers the present fault. The rest of the kernel is what ships.
// One file includes this for the host, and one for the GPU.
#pragma once

#include "ctr_xts_kernels/all_ciphers.h"
#include "tests/faults/fault.h"

namespace gpucrypt::test {

#ifdef __CUDACC__
static __device__ Fault fault;

GPUCRYPT_TEAM bool take_strike() { return atomicExch(&fault.strikes_left, 0) != 0; }
GPUCRYPT_TEAM void note_flip(u8* /*byte*/) {}
#else
static Fault fault;
/// The host fills its tables only once.
static u8* flipped_in_table = nullptr;

inline bool take_strike() { return std::exchange(fault.strikes_left, 0) != 0; }
inline void note_flip(u8* byte) { flipped_in_table = byte; }
#endif

template <class Team>
GPUCRYPT_TEAM void flip_once(Fault::Kind kind, const void* bytes, u32 size) {
    if (Team::rank() == 0 && fault.kind == kind && size != 0 && take_strike()) {
        u8* byte = static_cast<u8*>(const_cast<void*>(bytes)) + fault.bit / 8 % size;
        *byte ^= 1U << fault.bit % 8;
        note_flip(kind == Fault::table ? byte : nullptr);
    }
    Team::sync();
}

template <class Team>
GPUCRYPT_TEAM bool lane_has(Fault::Kind kind) {
    return fault.kind == kind && Team::rank() == fault.lane;
}

GPUCRYPT_TEAM Block error_if(bool strikes) {
    const auto word = [&](u32 i) {
        return strikes && fault.bit / 32 % 4 == i ? 1U << fault.bit % 32 : 0;
    };
    return {{word(0), word(1), word(2), word(3)}};
}

template <class Cipher>
class Faulty {
public:
    using Schedule = typename Cipher::Schedule;

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) { return Cipher::takes_key(bytes); }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) { cipher_.fill(thread, threads); }

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, KeyWords& key, u32 bytes) const {
        flip_once<Team>(Fault::staged_key, &key, side == fault.side ? bytes : 0);
        flip_once<Team>(Fault::table, &cipher_, sizeof cipher_);
        cipher_.template expand<Team>(
            side, schedule, lane_has<Team>(Fault::lane_key) ? fault.other_key : key, bytes);
        Team::sync();
        flip_once<Team>(Fault::round_key, &schedule, side == fault.side ? sizeof schedule : 0);
    }

    /// It makes the tweaks too.
    template <class Team, bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(Side side, const Schedule& schedule,
                                            const Block& block) const {
        if (fault.kind == Fault::skipped_rounds && side == work_side &&
            Team::rank() >= fault.lane) {
            return block;
        }
        const bool wrong = lane_has<Team>(Fault::lane_cipher) || fault.kind == Fault::all_lanes;
        const bool once = fault.kind == Fault::tweak && side == fault.side &&
                          rank_on<Team>(side) == 0 && take_strike();
        return cipher_.template crypt<Team, Inverse>(side, schedule,
                                                     block ^ error_if(wrong && Inverse)) ^
               error_if(once || (wrong && !Inverse));
    }

private:
    Cipher cipher_;
};

using FaultyCiphers = WrappedCiphers<Faulty>;

}  // namespace gpucrypt::test
