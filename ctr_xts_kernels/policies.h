// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which ciphers the kernels have, and how a thread block is tuned for a kind of GPU.
//
// warps             few enough that no register, and so no key, is spilled; the build checks that
// chain_warps       how many of them encrypt CBC, if shared memory has 6 KiB left for each
// batch_warps       the warps of the batch kernel, each of which does every mode
// erased_registers  nearly all that a thread has
// window            how many requests a block of the resident kernel works on at once
// cached_keys       how many keys it keeps expanded for them: one for each crypter, or more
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
    static constexpr bool wide = true;
    static constexpr u32 warps = 16;
    static constexpr u32 chain_warps = 5;
    static constexpr u32 batch_warps = 12;
    static constexpr u32 erased_registers = 120;
    static constexpr u32 window = 64;
    static constexpr u32 cached_keys = 8;
};

/// For the rest, which have 64 KiB or more.
struct CompactPolicy {
    using Ciphers = AllCiphers<aes::CompactTables>;
    static constexpr bool wide = false;
    static constexpr u32 warps = 12;
    static constexpr u32 chain_warps = 5;
    static constexpr u32 batch_warps = 4;
    static constexpr u32 erased_registers = 160;
    static constexpr u32 window = 32;
    static constexpr u32 cached_keys = 4;
};

template <class Policy>
inline constexpr u32 threads_per_block = 32 * Policy::warps;

/// A kernel is compiled for so many threads, which leaves each few more registers than are erased.
template <class Policy>
inline constexpr u32 launch_bound = 65536 / (Policy::erased_registers + 8) / 128 * 128;

GPUCRYPT_INLINE constexpr bool valid_key_bytes(CipherId cipher, Op op, u32 bytes) {
    return CompactPolicy::Ciphers::takes_key(cipher, op, bytes);
}

}  // namespace gpucrypt
