// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Makes a TrueCrypt container, which cryptsetup can open and cannot format.
#include <gcrypt.h>

#include <fstream>

#include "gpu_worker/support/noise.h"
#include "tests/guest/helper/helper.h"
#include "tests/support/references.h"
#include "tools/cli/measure/gcrypt.h"

namespace gpucrypt::test {
namespace {

constexpr std::size_t sector = 512;
constexpr std::size_t salt_bytes = 64;
constexpr std::size_t keys_at = 256;
constexpr std::size_t data_at = 131072;

/// AES-Twofish-Serpent. `keys` has the three data keys and then the three tweak keys.
void encrypt(std::span<u8> unit, u64 number, std::span<const u8> keys) {
    Message message{Op::xts_encrypt, Bytes(64), {}, Bytes(unit.begin(), unit.end())};
    std::memcpy(message.iv.data(), &number, sizeof number);
    for (const CipherId cipher : {CipherId::serpent, CipherId::twofish, CipherId::aes}) {
        std::ranges::copy(keys.first(32), message.key.begin());
        std::ranges::copy(keys.subspan(96, 32), message.key.begin() + 32);
        keys = keys.subspan(32);
        message.cipher = cipher;
        message.data = reference_result(message);
    }
    std::ranges::copy(message.data, unit.begin());
}

void put_big_endian(u8* to, std::size_t bytes, u64 value) {
    for (; bytes-- != 0; value >>= 8) {
        to[bytes] = value;
    }
}

void fill_header(u8* header, u64 data_bytes) {
    std::fill(header + salt_bytes, header + keys_at, 0);
    std::ranges::copy(std::string_view("TRUE"), header + 64);
    put_big_endian(header + 68, 4, 0x00050700);  // The header's version, and the program's.
    put_big_endian(header + 100, 8, data_bytes);
    put_big_endian(header + 108, 8, data_at);
    put_big_endian(header + 116, 8, data_bytes);
    put_big_endian(header + 128, 4, sector);
    gcry_md_hash_buffer(GCRY_MD_CRC32, header + 72, header + keys_at, sector - keys_at);
    gcry_md_hash_buffer(GCRY_MD_CRC32, header + 252, header + 64, 188);
}

}  // namespace

void make_truecrypt_container(const Arguments& arguments) {
    const std::string& passphrase = arguments.at(0);
    const std::string& hash = arguments.at(1);
    cli::Gcrypt::version();
    Bytes image(data_at);
    fill_with_noise(image, 1);
    std::ifstream data(arguments.at(2));
    image.insert(image.end(), std::istreambuf_iterator<char>(data), {});

    const std::span<u8> all = image;
    for (std::size_t at = data_at; at + sector <= all.size(); at += sector) {
        encrypt(all.subspan(at, sector), at / sector, all.subspan(keys_at));
    }
    fill_header(image.data(), image.size() - data_at);
    Bytes header_keys(192);
    if (gcry_kdf_derive(passphrase.data(), passphrase.size(), GCRY_KDF_PBKDF2,
                        gcry_md_map_name(hash.c_str()), image.data(), salt_bytes,
                        hash == "ripemd160" ? 2000 : 1000, header_keys.size(),
                        header_keys.data()) != 0) {
        fail("cannot derive a key with {}", hash);
    }
    encrypt(all.subspan(salt_bytes, sector - salt_bytes), 0, header_keys);

    image.resize(image.size() + data_at);  // Where the header's backup would be.
    std::ofstream(arguments.at(3))
        .write(reinterpret_cast<const char*>(image.data()), std::ssize(image));
}

}  // namespace gpucrypt::test
