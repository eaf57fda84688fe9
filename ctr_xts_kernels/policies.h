// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which ciphers the kernels have, and how a thread block is tuned for a kind of GPU.
//
// warps             few enough that no register, and so no key, is spilled; the build checks that
// chain_warps       how many of them encrypt CBC; each needs 12 KiB of shared memory
// erased_registers  nearly all that a thread has with so many warps
// window            how many requests a block of the resident kernel works on at once
#pragma once

#include "ctr_xts_kernels/cipher_list.h"
#include "ctr_xts_kernels/ciphers/aes/aes.h"
#include "ctr_xts_kernels/ciphers/camellia/camellia.h"
#include "ctr_xts_kernels/ciphers/serpent/serpent.h"
#include "ctr_xts_kernels/ciphers/sm4/sm4.h"
#include "ctr_xts_kernels/ciphers/twofish/twofish.h"

namespace gpucrypt {

template <class AesTables>
using AllCiphers = CipherList<aes::Cipher<AesTables>, serpent::Cipher, twofish::Cipher,
                              camellia::Cipher, sm4::Cipher>;

/// For GPUs with 227 KiB of shared memory for a block, such as the H100.
struct WidePolicy {
    using Ciphers = AllCiphers<aes::WideTables>;
    static constexpr u32 warps = 20;
    static constexpr u32 chain_warps = 6;
    static constexpr u32 erased_registers = 88;
    static constexpr u32 window = 128;
};

/// For the rest, which have 64 KiB or more.
struct CompactPolicy {
    using Ciphers = AllCiphers<aes::CompactTables>;
    static constexpr u32 warps = 12;
    static constexpr u32 chain_warps = 1;
    static constexpr u32 erased_registers = 160;
    static constexpr u32 window = 64;
};

template <class Policy>
inline constexpr u32 threads_per_block = 32 * Policy::warps;

GPUCRYPT_INLINE constexpr bool valid_key_bytes(CipherId cipher, Op op, u32 bytes) {
    return CompactPolicy::Ciphers::takes_key(cipher, op, bytes);
}

}  // namespace gpucrypt
