// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/support/references.h"

#include <nettle/serpent.h>
#include <nettle/twofish.h>
#include <nettle/xts.h>
#include <openssl/evp.h>

#include "tools/cli/measure/gcrypt.h"

namespace gpucrypt::test {
namespace {

template <class Context, auto SetKey, auto Encrypt, auto Decrypt>
Bytes nettles_result(const Message& message) {
    const std::size_t half = message.key.size() / 2;
    Bytes key = message.key;
    key.push_back(0);  // An empty key still needs an address.
    Context data;
    Context tweak;
    SetKey(&data, half, key.data());
    SetKey(&tweak, half, &key[half]);
    const auto encrypt = [](const void* context, std::size_t length, u8* to, const u8* from) {
        Encrypt(static_cast<const Context*>(context), length, to, from);
    };
    const auto decrypt = [](const void* context, std::size_t length, u8* to, const u8* from) {
        Decrypt(static_cast<const Context*>(context), length, to, from);
    };
    Bytes result(message.data.size());
    if (decrypts(message.op)) {
        xts_decrypt_message(&data, &tweak, decrypt, encrypt, message.iv.data(), result.size(),
                            result.data(), message.data.data());
    } else {
        xts_encrypt_message(&data, &tweak, encrypt, message.iv.data(), result.size(), result.data(),
                            message.data.data());
    }
    return result;
}

/// `op` stands for the mode and the direction.
Bytes evp_result(Op op, CipherId cipher, std::span<const u8> key, const Iv& iv, Bytes data) {
    const std::string bits =
        cipher == CipherId::sm4 ? "" : fmt::format("-{}", 8 * cipher_key_bytes(op, key.size()));
    const std::string name =
        fmt::format("{}{}-{}", name_of(cipher), bits, std::string_view(Operation(op).name(), 3));
    const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context(
        EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    int written = 0;
    if (EVP_CipherInit_ex(context.get(), EVP_get_cipherbyname(name.c_str()), nullptr, key.data(),
                          iv.data(), decrypts(op) ? 0 : 1) != 1 ||
        EVP_CIPHER_CTX_set_padding(context.get(), 0) != 1 ||
        EVP_CipherUpdate(context.get(), data.data(), &written, data.data(),
                         static_cast<int>(data.size())) != 1 ||
        written != std::ssize(data)) {
        fail("OpenSSL refused a key or a request");
    }
    return data;
}

/// OpenSSL has XTS only for AES-128 and AES-256, so the others are IEEE 1619 over its ECB.
Bytes openssls_result(const Message& message) {
    const std::span<const u8> key = message.key;
    if (!is_xts(message.op) || (message.cipher == CipherId::aes && key.size() != 48)) {
        return evp_result(message.op, message.cipher, key, message.iv, message.data);
    }
    const Bytes first = evp_result(Op::ecb_encrypt, message.cipher, key.last(key.size() / 2), {},
                                   {message.iv.begin(), message.iv.end()});
    const auto masked = [&](Bytes data) {
        unsigned __int128 tweak = 0;
        std::memcpy(&tweak, first.data(), sizeof tweak);
        for (std::size_t at = 0; at < data.size(); ++at) {
            data[at] ^= static_cast<u8>(tweak >> at % 16 * 8);
            tweak = at % 16 == 15 ? tweak << 1 ^ (tweak >> 127) * 0x87 : tweak;
        }
        return data;
    };
    return masked(evp_result(decrypts(message.op) ? Op::ecb_decrypt : Op::ecb_encrypt,
                             message.cipher, key.first(key.size() / 2), {}, masked(message.data)));
}

Bytes first_opinion(const Message& message) {
    switch (message.cipher) {
        case CipherId::serpent:
            return nettles_result<serpent_ctx, serpent_set_key, serpent_encrypt, serpent_decrypt>(
                message);
        case CipherId::twofish:
            return nettles_result<twofish_ctx, twofish_set_key, twofish_encrypt, twofish_decrypt>(
                message);
        default:
            return openssls_result(message);
    }
}

Bytes result_by_sector(const Message& message) {
    Bytes result;
    Message sector{message.op, message.key, message.iv, {}, message.cipher};
    for (auto at = message.data.begin(); at != message.data.end(); at += message.sector_bytes) {
        sector.data.assign(at, at + message.sector_bytes);
        std::ranges::copy(reference_result(sector), std::back_inserter(result));
        for (std::size_t i = 0; i < sizeof(u64) && ++sector.iv[i] == 0; ++i) {
        }
    }
    return result;
}

}  // namespace

Bytes reference_result(const Message& message) {
    if (message.sector_bytes != 0) {
        return result_by_sector(message);
    }
    Bytes result = first_opinion(message);
    if (message.cipher != CipherId::aes && cli::Gcrypt::has(message.cipher, message.key.size())) {
        Bytes second(result.size());
        cli::Gcrypt(message.operation(), message.key)
            .crypt(message.iv, message.data, second.data());
        if (second != result) {
            fail("the reference libraries disagree about {}", message.operation().name());
        }
    }
    return result;
}

}  // namespace gpucrypt::test
