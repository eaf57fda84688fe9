// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/support/references.h"

#include <nettle/serpent.h>
#include <nettle/twofish.h>
#include <nettle/xts.h>

#include "benchmarks/gcrypt.h"
#include "benchmarks/openssl.h"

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

Bytes first_opinion(const Message& message) {
    static const bench::OpenSsl openssl;
    switch (message.cipher) {
        case CipherId::serpent:
            return nettles_result<serpent_ctx, serpent_set_key, serpent_encrypt, serpent_decrypt>(
                message);
        case CipherId::twofish:
            return nettles_result<twofish_ctx, twofish_set_key, twofish_encrypt, twofish_decrypt>(
                message);
        default:
            return openssl.result_of(message);
    }
}

}  // namespace

Bytes reference_result(const Message& message) {
    Bytes result = first_opinion(message);
    if (message.cipher != CipherId::aes && bench::Gcrypt::has(message.cipher, message.key.size())) {
        Bytes second(result.size());
        bench::Gcrypt(message.operation(), message.key)
            .crypt(message.iv, message.data, second.data());
        if (second != result) {
            fail("the reference libraries disagree about {}", message.operation().name());
        }
    }
    return result;
}

}  // namespace gpucrypt::test
