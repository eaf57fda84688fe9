// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What the benchmarks compare with, and check results against.
#pragma once

#include <variant>

#include "benchmarks/gcrypt.h"
#include "benchmarks/openssl.h"

namespace gpucrypt::bench {

/// One operation with one key, for one thread: OpenSSL's for AES, and else libgcrypt's.
class CpuPeer {
public:
    CpuPeer(const OpenSsl& openssl, Operation operation, std::span<const u8> key)
        : chosen_(operation.cipher == CipherId::aes ? Either(Cipher(openssl, operation, key))
                                                    : Either(Gcrypt(operation, key))) {}

    void crypt(const Iv& iv, std::span<const u8> input, u8* output) const {
        std::visit([&](const auto& cipher) { cipher.crypt(iv, input, output); }, chosen_);
    }

private:
    using Either = std::variant<Cipher, Gcrypt>;
    Either chosen_;
};

}  // namespace gpucrypt::bench
