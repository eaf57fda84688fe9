// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Twofish, from "Twofish: A 128-Bit Block Cipher" (Schneier and others).
//
// Its four S-boxes depend on the key. A team works them out once, as ByteBoxes, so neither their
// contents nor their indices affect a lookup's time.
#pragma once

#include "ctr_xts_kernels/ciphers/twofish/parts.h"
#include "ctr_xts_kernels/modes/block_cipher.h"

namespace gpucrypt::twofish {

/// One round, on the half that starts at word `From`.
template <bool Inverse, u32 From>
GPUCRYPT_TEAM Block round(Block block, const Block& key, const ByteBoxes<4>& boxes) {
    const u32 first = times_mds(boxes.substitute<0, 1, 2, 3>(block.w[From]));
    const u32 second = times_mds(boxes.substitute<0, 1, 2, 3>(rotate_left<8>(block.w[From + 1])));
    const u32 even = first + second + key.w[From];
    const u32 odd = first + 2 * second + key.w[From + 1];
    u32& left = block.w[2 - From];
    u32& right = block.w[3 - From];
    left = Inverse ? rotate_left<1>(left) ^ even : rotate_right<1>(left ^ even);
    right = Inverse ? rotate_right<1>(right ^ odd) : rotate_left<1>(right) ^ odd;
    return block;
}

class Cipher {
public:
    static constexpr u32 subkey_blocks = 10;

    struct Schedule {
        ByteBoxes<4> boxes;
        /// K0 to K39: input whitening, output whitening, and then a Block for every two rounds.
        Block subkeys[subkey_blocks];
        Block box_key;  ///< The specification's S.
    };

    static GPUCRYPT_INLINE constexpr bool takes_key(u32 bytes) {
        return bytes == 16 || bytes == 24 || bytes == 32;
    }

    GPUCRYPT_TEAM void fill(u32 thread, u32 threads) {
        q_[work_side].fill(permutation_source.on[work_side], thread, threads);
        q_[check_side].fill(permutation_source.on[check_side], thread, threads);
    }

    template <class Team>
    GPUCRYPT_TEAM void expand(Side side, Schedule& schedule, const KeyWords& key,
                              u32 key_bytes) const {
        const u32 stages = key_bytes / 8;
        const u32 rank = rank_on<Team>(side);
        GPUCRYPT_NO_UNROLL
        for (u32 pair = rank; pair < 2 * subkey_blocks; pair += Team::size) {
            make_subkey_pair(side, schedule, pair, key, stages);
        }
        GPUCRYPT_NO_UNROLL
        for (u32 i = rank; i < 4; i += Team::size) {
            const u32* pair = &(i < 2 ? key.low : key.high).w[i % 2 * 2];
            schedule.box_key.w[(stages - 1 - i) % 4] = times_rs(pair[0], pair[1]);
        }
        Team::sync();
        const Block box_key = schedule.box_key;
        GPUCRYPT_NO_UNROLL
        for (u32 byte = rank; byte < 256; byte += Team::size) {
            const u32 entries = keyed_boxes(side, byte * in_every_byte, box_key, stages);
            GPUCRYPT_UNROLL
            for (u32 box = 0; box < 4; ++box) {
                schedule.boxes.bytes[box][byte] = static_cast<u8>(entries >> 8 * box);
            }
        }
    }

    template <class Team, bool Inverse>
    [[nodiscard]] GPUCRYPT_TEAM Block crypt(Side /*side*/, const Schedule& schedule,
                                            Block block) const {
        const auto swapped = [](const Block& in) {
            return Block{{in.w[2], in.w[3], in.w[0], in.w[1]}};
        };
        const Block* keys = schedule.subkeys;
        block = Inverse ? swapped(block ^ keys[1]) : block ^ keys[0];
        GPUCRYPT_NO_UNROLL
        for (u32 i = 2; i < subkey_blocks; ++i) {
            constexpr u32 first = Inverse ? 2 : 0;
            const Block key = keys[Inverse ? subkey_blocks + 1 - i : i];
            block = round<Inverse, first>(block, key, schedule.boxes);
            block = round<Inverse, 2 - first>(block, key, schedule.boxes);
        }
        return Inverse ? block ^ keys[0] : swapped(block) ^ keys[1];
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

    GPUCRYPT_TEAM void make_subkey_pair(Side side, Schedule& schedule, u32 pair,
                                        const KeyWords& key, u32 stages) const {
        const Block even{{key.low.w[0], key.low.w[2], key.high.w[0], key.high.w[2]}};
        const Block odd{{key.low.w[1], key.low.w[3], key.high.w[1], key.high.w[3]}};
        const u32 a = times_mds(keyed_boxes(side, 2 * pair * in_every_byte, even, stages));
        const u32 b = rotate_left<8>(
            times_mds(keyed_boxes(side, (2 * pair + 1) * in_every_byte, odd, stages)));
        u32* to = &schedule.subkeys[pair / 2].w[pair % 2 * 2];
        to[0] = a + b;
        to[1] = rotate_left<9>(a + 2 * b);
    }

    ByteBoxes<2> q_[sides];
};

}  // namespace gpucrypt::twofish
