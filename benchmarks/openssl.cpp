// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/openssl.h"

#include <dlfcn.h>

namespace gpucrypt::bench {
namespace {

template <class Function>
Function symbol(void* library, const char* name) {
    void* address = ::dlsym(library, name);
    if (address == nullptr) {
        fail("the library has no {}: give --openssl the path of OpenSSL 3's libcrypto", name);
    }
    return reinterpret_cast<Function>(address);
}

void require(bool done) {
    if (!done) {
        fail("OpenSSL refused a key or a request");
    }
}

}  // namespace

#define GPUCRYPT_SYMBOL(name) symbol<decltype(&(name))>(library, #name)

OpenSsl::OpenSsl(const std::string& path) {
    // Never closed: OpenSSL has handlers that run at exit.
    void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        fail("cannot load the CPU peer ({}): give --openssl the path of a libcrypto", ::dlerror());
    }
    version_ = GPUCRYPT_SYMBOL(OpenSSL_version)(OPENSSL_VERSION);
    number_ = GPUCRYPT_SYMBOL(OpenSSL_version_num)();
    find_ = GPUCRYPT_SYMBOL(EVP_get_cipherbyname);
    create_ = GPUCRYPT_SYMBOL(EVP_CIPHER_CTX_new);
    destroy_ = GPUCRYPT_SYMBOL(EVP_CIPHER_CTX_free);
    set_padding_ = GPUCRYPT_SYMBOL(EVP_CIPHER_CTX_set_padding);
    start_ = GPUCRYPT_SYMBOL(EVP_CipherInit_ex);
    update_ = GPUCRYPT_SYMBOL(EVP_CipherUpdate);
}

Cipher::Cipher(const OpenSsl& library, Operation operation, std::span<const u8> key)
    : library_(library), context_(nullptr, library.destroy_) {
    const Op op = operation.op;
    if (op == Op::copy) {
        return;
    }
    const std::string_view mode(Operation(op).name(), 3);
    const std::string bits = operation.cipher == CipherId::sm4
                                 ? ""
                                 : fmt::format("-{}", 8 * cipher_key_bytes(op, key.size()));
    const std::string name = fmt::format("{}{}-{}", name_of(operation.cipher), bits, mode);
    const EVP_CIPHER* cipher = library.find_(name.c_str());
    context_.reset(library.create_());
    require(cipher != nullptr && context_ != nullptr &&
            library.start_(context_.get(), cipher, nullptr, key.data(), nullptr,
                           decrypts(op) ? 0 : 1) == 1);
    // Turning it off costs time at every start, and only decryption would hold a block back.
    if (op == Op::cbc_decrypt || op == Op::ecb_decrypt) {
        require(library.set_padding_(context_.get(), 0) == 1);
    }
}

void Cipher::crypt(const Iv& iv, std::span<const u8> input, u8* output) const {
    if (context_ == nullptr) {
        std::memmove(output, input.data(), input.size());
        return;
    }
    const int length = static_cast<int>(input.size());
    int written = 0;
    require(library_.start_(context_.get(), nullptr, nullptr, nullptr, iv.data(), -1) == 1 &&
            library_.update_(context_.get(), output, &written, input.data(), length) == 1 &&
            written == length);
}

namespace {

/// OpenSSL has XTS only for AES-128 and AES-256, so this is IEEE 1619 over its ECB.
Bytes xts_from_ecb(const OpenSsl& library, const Message& message) {
    const bool decrypt = decrypts(message.op);
    const std::span<const u8> key = message.key;
    const Cipher data_cipher(library, {decrypt ? Op::ecb_decrypt : Op::ecb_encrypt, message.cipher},
                             key.first(key.size() / 2));
    const std::size_t blocks = message.data.size() / 16;
    const std::size_t ragged = message.data.size() % 16;

    std::vector<unsigned __int128> tweaks(blocks + 1);
    Cipher(library, {Op::ecb_encrypt, message.cipher}, key.last(key.size() / 2))
        .crypt({}, message.iv, reinterpret_cast<u8*>(tweaks.data()));
    for (std::size_t i = 0; i < blocks; ++i) {
        tweaks[i + 1] = tweaks[i] << 1 ^ (tweaks[i] >> 127) * 0x87;
    }
    if (ragged != 0 && decrypt) {
        std::swap(tweaks[blocks - 1], tweaks[blocks]);
    }
    const auto crypt = [&](std::span<u8> data, std::size_t first_tweak) {
        const auto mask = [&] {
            std::transform(data.begin(), data.end(), reinterpret_cast<u8*>(&tweaks[first_tweak]),
                           data.begin(), std::bit_xor());
        };
        mask();
        data_cipher.crypt({}, data, data.data());
        mask();
    };
    Bytes result = message.data;
    crypt(std::span(result).first(16 * blocks), 0);
    if (ragged != 0) {
        u8* last = &result[16 * (blocks - 1)];
        std::swap_ranges(last, last + ragged, last + 16);
        crypt({last, 16}, blocks);
    }
    return result;
}

}  // namespace

Bytes OpenSsl::result_of(const Message& message) const {
    if (is_xts(message.op) && (message.key.size() == 48 || message.cipher != CipherId::aes)) {
        return xts_from_ecb(*this, message);
    }
    Bytes result(message.data.size());
    Cipher(*this, message.op, message.key).crypt(message.iv, message.data, result.data());
    return result;
}

}  // namespace gpucrypt::bench
