// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a caller asks of the cipher, and the shape of its data.
#pragma once

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

/// In the order of the list in all_ciphers.h.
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

/// A row has a block for each lane of a warp, and an IV of its own. A cell has up to eight.
inline constexpr u32 row_blocks = 32;
inline constexpr u32 row_bytes = row_blocks * block_bytes;
inline constexpr u32 cell_rows = 8;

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

/// The length of one key. XTS has two.
GPUCRYPT_INLINE constexpr u32 cipher_key_bytes(Op op, u32 key_bytes) {
    return is_xts(op) ? key_bytes / 2 : key_bytes;
}

}  // namespace gpucrypt
