// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which ciphers there are.
#pragma once

#include <type_traits>

#include "ctr_xts_kernels/cipher_list.h"
#include "ctr_xts_kernels/ciphers/aes/aes.h"
#include "ctr_xts_kernels/ciphers/camellia/camellia.h"
#include "ctr_xts_kernels/ciphers/serpent/serpent.h"
#include "ctr_xts_kernels/ciphers/sm4/sm4.h"
#include "ctr_xts_kernels/ciphers/twofish/twofish.h"

namespace gpucrypt {

/// Tests wrap each cipher, to give it faults.
template <template <class> class Wrap>
using WrappedCiphers = CipherList<Wrap<aes::Cipher>, Wrap<serpent::Cipher>, Wrap<twofish::Cipher>,
                                  Wrap<camellia::Cipher>, Wrap<sm4::Cipher>>;

using AllCiphers = WrappedCiphers<std::type_identity_t>;

/// `bytes` counts both keys of XTS.
GPUCRYPT_INLINE constexpr bool valid_key_bytes(CipherId cipher, Op op, u32 bytes) {
    if (op == Op::copy) {
        return bytes == 0;
    }
    return bytes % 2 == 0 && AllCiphers::takes_key(cipher, cipher_key_bytes(op, bytes));
}

}  // namespace gpucrypt
