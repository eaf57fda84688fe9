// SPDX-License-Identifier: GPL-2.0-only OR MIT
// One trial of flips.h, for the host or the GPU. It takes the job, the held key and the tile's
// walker as plain bytes, so a value that is added to any of them is flipped too. A GPU may keep one
// register for a whole warp, so a walker's bit flips in every lane.
#pragma once

#include <new>

#include "ctr_xts_kernels/modes/chain.h"
#include "ctr_xts_kernels/policies.h"
#include "gpu_worker/resident/descriptor.h"
#include "tests/faults/flips.h"

namespace gpucrypt::test {

inline constexpr u32 walker_room = 256;

// The includer defines these. The second ends a trial, as the module's time-out would.
GPUCRYPT_TEAM void reach_moment();
GPUCRYPT_TEAM void spend_patience();
GPUCRYPT_TEAM void* place_walker(u32 bytes);

template <class Base>
struct ImpatientTeam : Base {
    static GPUCRYPT_TEAM u32 shuffle(u32 value, u32 from) {
        spend_patience();
        return Base::shuffle(value, from);
    }
};

template <class Cipher>
class Watched {
public:
    using Schedule = typename Cipher::Schedule;

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) { return Cipher::takes_key(bytes); }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) { cipher_.fill(thread, threads); }

    template <class Team, class... Arguments>
    GPUCRYPT_TEAM void expand(Arguments&&... arguments) const {
        reach_moment();
        cipher_.template expand<Team>(arguments...);
        reach_moment();
    }

    template <class Team, bool Inverse, class... Arguments>
    GPUCRYPT_TEAM void crypt(Arguments&&... arguments) const {
        reach_moment();
        cipher_.template crypt<Team, Inverse>(arguments...);
        reach_moment();
    }

    template <class Team, class... Arguments>
    [[nodiscard]] GPUCRYPT_TEAM Block encrypt_tweak(Arguments&&... arguments) const {
        reach_moment();
        const Block tweak = cipher_.template encrypt_tweak<Team>(arguments...);
        reach_moment();
        return tweak;
    }

private:
    Cipher cipher_;
};

/// The list of ciphers calls this in place of tile.h's, which would keep the walker in registers.
template <Op Mode, CipherId Id, class Team, class Cipher>
GPUCRYPT_TEAM void walk_tile(const Watched<Cipher>& cipher,
                             const BothSides<typename Watched<Cipher>::Schedule>& schedules,
                             const TileWork& work) {
    using Walk = TileWalk<Mode, Id, Team, Watched<Cipher>>;
    static_assert(sizeof(Walk) <= walker_room);
    Walk* walk = new (place_walker(sizeof(Walk))) Walk(cipher, schedules, work);
    reach_moment();
    walk->run();
}

/// In shared memory.
template <class Base>
struct FlipTrial {
    using Team = ImpatientTeam<Base>;
    using Ciphers =
        CipherList<Watched<aes::Cipher<aes::CompactTables>>, Watched<serpent::Cipher>,
                   Watched<twofish::Cipher>, Watched<camellia::Cipher>, Watched<sm4::Cipher>>;
    using Key = TeamKey<Ciphers>;

    /// Each side has its own schedule, which injection_test.cpp damages.
    static constexpr u32 common_key_bytes = sizeof(Key) - sizeof(typename Ciphers::Schedules);

    Ciphers ciphers;
    Key key;
    Job job;
    Sums sums;
    ChainStage<Team> stage;
    alignas(Block) u8 walkers[Base::size][walker_room];
    u32 patience[Base::size];
    u32 walker_bytes;
    u8* buffers;
    Flip flip;
    u32 moments;
    bool left_out;

    /// `memory` has Flipper::stride bytes.
    GPUCRYPT_TEAM void start(const FlipCase& given, u8* memory) {
        u8* data = memory + FlipCase::most_bytes;
        for (u32 at = Base::rank() * block_bytes; at < FlipCase::most_bytes;
             at += Base::size * block_bytes) {
            store_block(data + at, load_block(given.input + at));
        }
        for (u32 at = Base::rank(); at < sizeof given.key; at += Base::size) {
            memory[at] = given.key[at];
        }
        buffers = memory;
        left_out = false;
        walker_bytes = 0;
    }

    GPUCRYPT_TEAM void expand(const FlipCase& given, const Flip& wanted) {
        for (u32 at = Base::rank(); at < sizeof key; at += Base::size) {
            reinterpret_cast<u8*>(&key)[at] = 0;
        }
        begin_phase(given, wanted);
        key.template load<Team>(ciphers, job);
    }

    GPUCRYPT_TEAM void work(const FlipCase& given, const Flip& wanted) {
        begin_phase(given, wanted);
        if (given.job.op != Op::cbc_encrypt) {
            return ciphers.template crypt<Team>(key.schedules, {job, sums, given.tile, key.sum});
        }
        // Every lane does the same request.
        Chain chain = Chain::of(job);
        ChainCheck check = ChainCheck::of(job);
        while (Base::ballot(chain.blocks != 0) != 0) {
            stage.advance(ciphers.first.cipher, key.schedules.first, key, chain, check);
        }
        sums = check.sums;
    }

    GPUCRYPT_TEAM FlipOutcome outcome(const FlipCase& given, u32 moments_in_phase) const {
        const u8* data = buffers + FlipCase::most_bytes;
        const u32 length = given.job.length;
        u64 sum = 0;
        for (u32 at = 0; at < length; at += block_bytes) {
            sum ^= term_of(load_block(data + at) & first_bytes(length - at), given.seed,
                           at / block_bytes);
        }
        const u64 terms = resident::request_sum(job, {});
        const u32 bytes =
            sizeof job + common_key_bytes + (given.phase == FlipCase::work ? walker_bytes : 0);
        return {left_out ? FlipOutcome::left_out : FlipOutcome::finished,
                8 * bytes,
                moments_in_phase,
                sums.input ^ terms,
                sums.result ^ terms,
                sum};
    }

    GPUCRYPT_TEAM void* place_walker(u32 bytes) {
        walker_bytes = bytes;
        return walkers[Base::rank()];
    }

    GPUCRYPT_TEAM void at_moment() {
        Base::sync();
        if (Base::rank() == 0 && moments++ == flip.moment) {
            strike();
        }
        Base::sync();
    }

private:
    GPUCRYPT_TEAM void begin_phase(const FlipCase& given, const Flip& wanted) {
        Base::sync();
        if (Base::rank() == 0) {
            job = given.job;
            job.key = buffers;
            job.src = job.dst = buffers + FlipCase::most_bytes;
            sums = {};
            flip = wanted;
            moments = 0;
        }
        patience[Base::rank()] = 4000;
        at_moment();
    }

    GPUCRYPT_TEAM void strike() {
        const u32 at = flip.bit / 8;
        if (at < sizeof job) {
            return flip_in(&job, at);
        }
        if (at < sizeof job + common_key_bytes) {
            return flip_in(&key.schedules + 1, at - sizeof job);
        }
        for (u32 lane = 0; lane < Base::size; ++lane) {
            flip_in(walkers[lane], at - sizeof job - common_key_bytes);
        }
    }

    /// An address that is misaligned or far off stops a GPU, and would stop this test. So a
    /// buffer's moves by less than a page, and those that the compiler makes of references stay.
    GPUCRYPT_TEAM void flip_in(void* object, u32 at) {
        u8* bytes = static_cast<u8*>(object);
        const u64 word = load_word<u64>(bytes + at / 8 * 8);
        const u32 bit = flip.bit % 64;
        const bool is_buffer = word - reinterpret_cast<u64>(buffers) < Flipper::stride;
        const bool is_reference = word - reinterpret_cast<u64>(this) < sizeof *this;
        left_out = is_reference || (is_buffer && (bit < 4 || bit >= 12));
        bytes[at] ^= left_out ? 0 : 1U << bit % 8;
    }
};

}  // namespace gpucrypt::test
