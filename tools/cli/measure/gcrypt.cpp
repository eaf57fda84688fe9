// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/measure/gcrypt.h"

#include <gcrypt.h>

#include <map>

namespace gpucrypt::cli {
namespace {

/// `key_bytes` is that of XTS, which has two keys.
int algorithm_for(CipherId cipher, std::size_t key_bytes) {
    static const std::map<std::pair<CipherId, std::size_t>, int> algorithms = {
        {{CipherId::aes, 32}, GCRY_CIPHER_AES128},
        {{CipherId::aes, 48}, GCRY_CIPHER_AES192},
        {{CipherId::aes, 64}, GCRY_CIPHER_AES256},
        {{CipherId::serpent, 32}, GCRY_CIPHER_SERPENT128},
        {{CipherId::serpent, 48}, GCRY_CIPHER_SERPENT192},
        {{CipherId::serpent, 64}, GCRY_CIPHER_SERPENT256},
        {{CipherId::twofish, 32}, GCRY_CIPHER_TWOFISH128},
        {{CipherId::twofish, 64}, GCRY_CIPHER_TWOFISH},
        {{CipherId::camellia, 32}, GCRY_CIPHER_CAMELLIA128},
        {{CipherId::camellia, 48}, GCRY_CIPHER_CAMELLIA192},
        {{CipherId::camellia, 64}, GCRY_CIPHER_CAMELLIA256},
        {{CipherId::sm4, 32}, GCRY_CIPHER_SM4}};
    const auto found = algorithms.find({cipher, key_bytes});
    return found != algorithms.end() ? found->second : GCRY_CIPHER_NONE;
}

void require(gcry_error_t error) {
    if (error != 0) {
        fail("libgcrypt refused a key or a request: {}", gcry_strerror(error));
    }
}

}  // namespace

bool Gcrypt::has(CipherId cipher, std::size_t key_bytes) {
    return algorithm_for(cipher, key_bytes) != GCRY_CIPHER_NONE;
}

void Gcrypt::start_like_the_kernel() {
    for (const char* feature : {"intel-vaes-vpclmul", "intel-gfni", "intel-avx512"}) {
        gcry_control(GCRYCTL_DISABLE_HWF, feature, nullptr);  // An older library lacks some.
    }
    version();
}

std::string Gcrypt::version() {
    static const std::string number = gcry_check_version(nullptr);
    return "libgcrypt " + number;
}

Gcrypt::Gcrypt(Operation operation, std::span<const u8> key)
    : handle_(nullptr, gcry_cipher_close), decrypts_(decrypts(operation.op)) {
    version();  // Asking for it is what starts the library.
    gcry_cipher_hd_t handle = nullptr;
    const bool xts = is_xts(operation.op);
    require(gcry_cipher_open(&handle, algorithm_for(operation.cipher, (xts ? 1 : 2) * key.size()),
                             xts ? GCRY_CIPHER_MODE_XTS : GCRY_CIPHER_MODE_CBC, 0));
    handle_.reset(handle);
    require(gcry_cipher_setkey(handle, key.data(), key.size()));
}

void Gcrypt::crypt(const Iv& iv, std::span<const u8> input, u8* output) const {
    const auto run = decrypts_ ? gcry_cipher_decrypt : gcry_cipher_encrypt;
    require(gcry_cipher_setiv(handle_.get(), iv.data(), iv.size()));
    require(run(handle_.get(), output, input.size(), input.data(), input.size()));
}

}  // namespace gpucrypt::cli
