// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a caller asks of the cipher.
#pragma once

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

/// In the order of the lists in policies.h.
enum class CipherId : u8 { aes, serpent, twofish, camellia, sm4 };

inline constexpr u32 cipher_count = 5;

/// A mode and a direction. A decryption follows its encryption.
/// AES has them all, and the other ciphers have XTS.
enum class Op : u8 {
    copy,
    xts_encrypt,
    xts_decrypt,
    cbc_encrypt,
    cbc_decrypt,
    ecb_encrypt,
    ecb_decrypt,
    ctr,
};

inline constexpr u32 op_count = 8;
inline constexpr u32 max_length = 256 * 1024;

GPUCRYPT_INLINE constexpr bool is_xts(Op op) {
    return op == Op::xts_encrypt || op == Op::xts_decrypt;
}

GPUCRYPT_INLINE constexpr bool decrypts(Op op) {
    return op == Op::xts_decrypt || op == Op::cbc_decrypt || op == Op::ecb_decrypt;
}

/// Every Op of AES has a number, and then both directions of XTS for each other cipher.
GPUCRYPT_INLINE constexpr u8 operation_number(Op op, CipherId cipher) {
    if (cipher == CipherId::aes) {
        return static_cast<u8>(op);
    }
    return op_count + 2 * (static_cast<u8>(cipher) - 1) + (decrypts(op) ? 1 : 0);
}

GPUCRYPT_INLINE constexpr bool valid_length(Op op, u32 length) {
    if (length == 0 || length > max_length) {
        return false;
    }
    return is_xts(op) ? length >= block_bytes : op == Op::ctr || length % block_bytes == 0;
}

/// Buffers are aligned to 16 bytes, and are the same or do not overlap.
GPUCRYPT_INLINE constexpr bool valid_placement(u64 src, u64 dst, u32 length) {
    const u64 distance = src > dst ? src - dst : dst - src;
    return (src | dst) % block_bytes == 0 && (distance == 0 || distance >= length);
}

struct Job {
    const u8* src;
    u8* dst;
    Block iv;
    const u8* key;  ///< For XTS, the data key and then the tweak key.
    u32 length;
    Op op;
    u8 key_bytes;
    CipherId cipher = CipherId::aes;
};

/// Of one key. XTS has two.
GPUCRYPT_INLINE constexpr u32 cipher_key_bytes(Op op, u32 key_bytes) {
    return is_xts(op) ? key_bytes / 2 : key_bytes;
}

/// One team's share of the work: part `part` of `parts` of each of `jobs` neighbouring jobs.
/// They have one op, one key and one length. CBC is never cut into parts.
struct Tile {
    u32 jobs;
    u32 part;
    u32 parts;
};

GPUCRYPT_INLINE bool can_share_tile(const Job& a, const Job& b) {
    return a.cipher == b.cipher && a.op == b.op && a.key == b.key && a.key_bytes == b.key_bytes &&
           a.length == b.length;
}

}  // namespace gpucrypt
