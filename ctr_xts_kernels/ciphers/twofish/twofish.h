// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Twofish, from "Twofish: A 128-Bit Block Cipher" (Schneier and others), for XTS alone.
//
// Its four S-boxes depend on the key. A team works out those of the data key once, as ByteBoxes,
// so neither their contents nor their indices affect a lookup's time. The tweak key encrypts one
// block of each job, and so gets no tables: its bytes go through q0 and q1 every time.
#pragma once

#include "ctr_xts_kernels/ciphers/key_pair.h"
#include "ctr_xts_kernels/ciphers/twofish/parts.h"

namespace gpucrypt::twofish {

/// K0 to K39: input whitening, output whitening, and then a Block for every two rounds.
struct Subkeys {
    static constexpr u32 count = 10;
    Block blocks[count];
};

/// One round, on the half that starts at word `From`. `boxes` is g without its matrix.
template <bool Inverse, u32 From, class Boxes>
GPUCRYPT_TEAM Block round(Block block, const Block& key, const Boxes& boxes) {
    const u32 first = times_mds(boxes(block.w[From]));
    const u32 second = times_mds(boxes(rotate_left<8>(block.w[From + 1])));
    const u32 even = first + second + key.w[From];
    const u32 odd = first + 2 * second + key.w[From + 1];
    u32& left = block.w[2 - From];
    u32& right = block.w[3 - From];
    left = Inverse ? rotate_left<1>(left) ^ even : rotate_right<1>(left ^ even);
    right = Inverse ? rotate_right<1>(right ^ odd) : rotate_left<1>(right) ^ odd;
    return block;
}

template <bool Inverse, u32 Count, class Boxes>
GPUCRYPT_TEAM void run_rounds(const Subkeys& keys, const Boxes& boxes, Block (&blocks)[Count]) {
    const auto swapped = [](const Block& in) {
        return Block{{in.w[2], in.w[3], in.w[0], in.w[1]}};
    };
    each(blocks, [&](const Block& in) {
        return Inverse ? swapped(in ^ keys.blocks[1]) : in ^ keys.blocks[0];
    });
    GPUCRYPT_NO_UNROLL
    for (u32 i = 2; i < Subkeys::count; ++i) {
        constexpr u32 first = Inverse ? 2 : 0;
        const Block key = keys.blocks[Inverse ? Subkeys::count + 1 - i : i];
        each(blocks, [&](const Block& in) { return round<Inverse, first>(in, key, boxes); });
        each(blocks, [&](const Block& in) { return round<Inverse, 2 - first>(in, key, boxes); });
    }
    each(blocks, [&](const Block& in) {
        return Inverse ? in ^ keys.blocks[0] : swapped(in) ^ keys.blocks[1];
    });
}

class Cipher {
public:
    struct Schedule {
        union {
            KeyWords staged[key_roles];  ///< Only until the boxes are made.
            ByteBoxes<4> boxes;
        };
        Subkeys subkeys[key_roles];
        Block box_keys[key_roles];  ///< The specification's S.
        u32 stages;
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) {
        return bytes == 16 || bytes == 24 || bytes == 32;
    }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        q_[work_side].fill(permutation_source.on[work_side], thread, threads);
        q_[check_side].fill(permutation_source.on[check_side], thread, threads);
    }

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, const Job& job,
                              const u8* bytes) const {
        constexpr u32 pairs = 2 * Subkeys::count;
        const u32 stages = job.key_bytes / key_roles / 8;
        const u32 rank = rank_on<Team>(side);
        stage_keys<Team>(side, schedule.staged, job, bytes);
        GPUCRYPT_NO_UNROLL
        for (u32 i = rank; i < key_roles * pairs; i += Team::size) {
            make_subkey_pair(side, schedule.subkeys[i / pairs], i % pairs,
                             schedule.staged[i / pairs], stages);
        }
        GPUCRYPT_NO_UNROLL
        for (u32 i = rank; i < key_roles * 4; i += Team::size) {
            const KeyWords& key = schedule.staged[i / 4];
            const u32* pair = &(i % 4 < 2 ? key.low : key.high).w[i % 2 * 2];
            schedule.box_keys[i / 4].w[(stages - 1 - i) % 4] = times_rs(pair[0], pair[1]);
        }
        if (rank == 0) {
            schedule.stages = stages;
        }
        Team::sync();
        const Block box_key = schedule.box_keys[data_key];
        GPUCRYPT_NO_UNROLL
        for (u32 byte = rank; byte < 256; byte += Team::size) {
            const u32 entries = keyed_boxes(side, byte * in_every_byte, box_key, stages);
            GPUCRYPT_UNROLL
            for (u32 box = 0; box < 4; ++box) {
                schedule.boxes.bytes[box][byte] = static_cast<u8>(entries >> 8 * box);
            }
        }
        Team::sync();
    }

    template <class Team, bool Inverse, u32 Count>
    GPUCRYPT_TEAM void crypt(Side /*side*/, const Schedule& schedule,
                             Block (&blocks)[Count]) const {
        const auto boxes = [&](u32 word) { return schedule.boxes.substitute<0, 1, 2, 3>(word); };
        run_rounds<Inverse>(schedule.subkeys[data_key], boxes, blocks);
    }

    template <class Team>
    [[nodiscard]] GPUCRYPT_TEAM Block encrypt_tweak(Side side, const Schedule& schedule,
                                                    const Block& iv,
                                                    bool /*same_in_every_lane*/) const {
        const Block box_key = schedule.box_keys[tweak_key];
        const u32 stages = schedule.stages;
        const auto boxes = [&](u32 word) { return keyed_boxes(side, word, box_key, stages); };
        Block blocks[1] = {iv};
        run_rounds<false>(schedule.subkeys[tweak_key], boxes, blocks);
        return blocks[0];
    }

private:
    static constexpr u32 in_every_byte = 0x01010101;

    /// The function h, without its matrix. There is a stage for every 8 bytes of the key.
    [[nodiscard]] GPUCRYPT_TEAM u32 keyed_boxes(Side side, u32 word, const Block& key,
                                                u32 stages) const {
        if (stages == 4) {
            word = q_[side].substitute<1, 0, 0, 1>(word) ^ key.w[3];
        }
        if (stages >= 3) {
            word = q_[side].substitute<1, 1, 0, 0>(word) ^ key.w[2];
        }
        word = q_[side].substitute<0, 1, 0, 1>(word) ^ key.w[1];
        word = q_[side].substitute<0, 0, 1, 1>(word) ^ key.w[0];
        return q_[side].substitute<1, 0, 1, 0>(word);
    }

    GPUCRYPT_TEAM void make_subkey_pair(Side side, Subkeys& subkeys, u32 pair, const KeyWords& key,
                                        u32 stages) const {
        const Block even{{key.low.w[0], key.low.w[2], key.high.w[0], key.high.w[2]}};
        const Block odd{{key.low.w[1], key.low.w[3], key.high.w[1], key.high.w[3]}};
        const u32 a = times_mds(keyed_boxes(side, 2 * pair * in_every_byte, even, stages));
        const u32 b = rotate_left<8>(
            times_mds(keyed_boxes(side, (2 * pair + 1) * in_every_byte, odd, stages)));
        u32* to = &subkeys.blocks[pair / 2].w[pair % 2 * 2];
        to[0] = a + b;
        to[1] = rotate_left<9>(a + 2 * b);
    }

    ByteBoxes<2> q_[sides];
};

}  // namespace gpucrypt::twofish
