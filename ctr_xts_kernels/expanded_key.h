// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A key in the form that both sides work with, in shared memory.
#pragma once

#include "ctr_xts_kernels/modes/block_cipher.h"

namespace gpucrypt {

enum KeyRole : u32 { data_key, tweak_key, key_roles };

/// What one side is to do with a key.
struct KeyUse {
    Op op;
    CipherId cipher;
    u8 key_bytes;

    /// The same bytes expand differently for each cipher, and for XTS.
    [[nodiscard]] GPUCRYPT_INLINE u32 kind() const {
        return 2U * static_cast<u8>(cipher) + (is_xts(op) ? 1 : 0);
    }
};

/// `Ciphers` is a CipherList.
template <class Ciphers>
struct ExpandedKey {
    static constexpr u32 blocks = 4;

    struct Part {
        typename Ciphers::Schedule schedule;
        KeyWords words;
    };

    Part parts[sides][key_roles];
    Block bytes[blocks];  ///< For XTS, the data key and then the tweak key.
    u64 sum;              ///< The key's checksum, plus the kind of use that it was expanded for.

    /// Once `bytes` are there, a team makes each part.
    template <class Team>
    GPUCRYPT_TEAM void expand(const Ciphers& ciphers, Side side, KeyRole role, const KeyUse& use) {
        if (role == tweak_key && !is_xts(use.op)) {
            return;
        }
        Part& part = parts[side][role];
        const u32 length = cipher_key_bytes(use.op, use.key_bytes);
        for (u32 i = rank_on<Team>(side); i < sizeof part.words; i += Team::size) {
            const u8 byte = reinterpret_cast<const u8*>(bytes)[(role * length + i) % sizeof bytes];
            reinterpret_cast<u8*>(&part.words)[i] = i < length ? byte : 0;
        }
        Team::sync();
        ciphers.template expand<Team>(use.cipher, side, part.schedule, part.words, length);
    }

    /// One lane does this last, so that the sum shows any change to the bytes up to then.
    GPUCRYPT_TEAM void take_sum(const KeyUse& use) {
        const u32 length = use.key_bytes;
        u64 terms = 0;
        GPUCRYPT_NO_UNROLL
        for (u32 i = 0; i < blocks && i * block_bytes < length; ++i) {
            terms ^= term_of(bytes[i] & first_bytes(length - i * block_bytes), length, i);
        }
        sum = terms + use.kind();
    }

    /// This is the module's sum only if the key was expanded for this kind of use.
    [[nodiscard]] GPUCRYPT_TEAM u64 sum_for(const KeyUse& use) const {
        return use.op == Op::copy ? 0 : sum - use.kind();
    }
};

}  // namespace gpucrypt
