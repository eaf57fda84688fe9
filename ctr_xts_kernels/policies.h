// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which ciphers the kernels have, and how a thread block is tuned for a kind of GPU.
//
// warps             few enough that no register, and so no key, is spilled; the build checks that
// chain_warps       how many of them encrypt CBC; each needs 12 KiB of shared memory
// erased_registers  nearly all that a thread has with so many warps
#pragma once

#include "ctr_xts_kernels/cipher_list.h"
#include "ctr_xts_kernels/ciphers/aes/aes.h"

namespace gpucrypt {

/// For GPUs with 227 KiB of shared memory for a block, such as the H100.
struct WidePolicy {
    using Ciphers = CipherList<aes::Cipher<aes::WideTables>>;
    static constexpr u32 warps = 20;
    static constexpr u32 chain_warps = 6;
    static constexpr u32 erased_registers = 88;
};

/// For the rest, which have 64 KiB or more. It lists the same ciphers, in the same order.
struct CompactPolicy {
    using Ciphers = CipherList<aes::Cipher<aes::CompactTables>>;
    static constexpr u32 warps = 12;
    static constexpr u32 chain_warps = 1;
    static constexpr u32 erased_registers = 160;
};

template <class Policy>
inline constexpr u32 threads_per_block = 32 * Policy::warps;

GPUCRYPT_INLINE constexpr bool valid_key_bytes(u32 cipher, Op op, u32 bytes) {
    return CompactPolicy::Ciphers::takes_key(cipher, op, bytes);
}

}  // namespace gpucrypt
