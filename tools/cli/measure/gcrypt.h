// SPDX-License-Identifier: GPL-2.0-only OR MIT
// libgcrypt as an independent reference, and the CPU peer for the ciphers other than AES.
#pragma once

#include <memory>

#include "gpu_worker/selftest/loopback.h"

struct gcry_cipher_handle;

namespace gpucrypt::cli {

/// One direction of XTS or CBC with one key, for one thread.
class Gcrypt {
public:
    /// For XTS. False for Twofish's 192-bit keys, and for Serpent's of unusual lengths.
    static bool has(CipherId cipher, std::size_t key_bytes);
    static std::string version();
    /// Starts the library without the instructions that the kernel's slow ciphers do not use.
    /// One thread must call this before anything else.
    static void start_like_the_kernel();

    Gcrypt(Operation operation, std::span<const u8> key);

    void crypt(const Iv& iv, std::span<const u8> input, u8* output) const;

private:
    std::unique_ptr<gcry_cipher_handle, void (*)(gcry_cipher_handle*)> handle_;
    bool decrypts_;
};

}  // namespace gpucrypt::cli
