// SPDX-License-Identifier: GPL-2.0-only OR MIT
// OpenSSL as an independent reference, and the CPU peer for AES. It is loaded by path, because the
// system's may be too old to use the processor's best instructions.
#pragma once

#include <openssl/evp.h>

#include <memory>
#include <string>

#include "gpu_worker/loopback.h"

namespace gpucrypt::bench {

class OpenSsl {
public:
    static constexpr const char* system_library = "libcrypto.so.3";

    explicit OpenSsl(const std::string& path = system_library);

    [[nodiscard]] const std::string& version() const { return version_; }
    /// Older ones lack XTS with VAES.
    [[nodiscard]] bool is_fair_peer() const { return number_ >= 0x30500000; }

    /// What the message's data should become. OpenSSL has AES, Camellia and SM4.
    [[nodiscard]] Bytes result_of(const Message& message) const;

private:
    friend class Cipher;

    std::string version_;
    unsigned long number_;
    decltype(&EVP_get_cipherbyname) find_;
    decltype(&EVP_CIPHER_CTX_new) create_;
    decltype(&EVP_CIPHER_CTX_free) destroy_;
    decltype(&EVP_CIPHER_CTX_set_padding) set_padding_;
    decltype(&EVP_CipherInit_ex) start_;
    decltype(&EVP_CipherUpdate) update_;
};

/// One operation with one key, for one thread.
class Cipher {
public:
    Cipher(const OpenSsl& library, Operation operation, std::span<const u8> key);

    void crypt(const Iv& iv, std::span<const u8> input, u8* output) const;

private:
    const OpenSsl& library_;
    std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_;
};

}  // namespace gpucrypt::bench
