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
    /// If not zero the job is a run: sectors of this size, whose IVs follow the data at `src`.
    u8 sector_shift = 0;
};

/// Serial CBC encryption gains nothing from a run, and the other modes are not used for sectors.
GPUCRYPT_INLINE constexpr bool has_runs(Op op) { return is_xts(op) || op == Op::cbc_decrypt; }

GPUCRYPT_INLINE constexpr bool valid_sectors(Op op, u32 length, u32 sector_shift) {
    return sector_shift == 0 || (has_runs(op) && sector_shift >= 9 && sector_shift <= 12 &&
                                 length % (1U << sector_shift) == 0);
}

/// With a run's IVs.
GPUCRYPT_INLINE constexpr u32 source_bytes(u32 length, u32 sector_shift) {
    return length + (sector_shift != 0 ? (length >> sector_shift) * block_bytes : 0);
}

/// Of one key. XTS has two.
GPUCRYPT_INLINE constexpr u32 cipher_key_bytes(Op op, u32 key_bytes) {
    return is_xts(op) ? key_bytes / 2 : key_bytes;
}

/// One team's share of a job.
struct Tile {
    u32 part;
    u32 parts;
};

/// Into how many parts a job can be cut, if they have `bytes` each. CBC is cut between sectors.
GPUCRYPT_INLINE constexpr u32 most_parts(const Job& job, u32 bytes) {
    const u32 sectors = job.sector_shift != 0 ? job.length >> job.sector_shift : 1;
    const u32 parts = divide_up(job.length, bytes);
    return job.op == Op::cbc_decrypt ? min(parts, sectors) : parts;
}

}  // namespace gpucrypt
