// SPDX-License-Identifier: GPL-2.0-only OR MIT
// A cipher with a mode and a direction, and the number that an order has for it.
#pragma once

#include <compare>

#include "crypto_provider/uapi/gpucrypt.h"
#include "ctr_xts_kernels/op.h"

namespace gpucrypt {

struct Operation {
    Op op;
    CipherId cipher;

    // NOLINTNEXTLINE(google-explicit-constructor): an Op by itself is one of AES.
    GPUCRYPT_INLINE constexpr Operation(Op chosen, CipherId with = CipherId::aes)
        : op(chosen), cipher(with) {}

    /// From GPUCRYPT_OP_COUNT on, the cipher is one that takes no key.
    static GPUCRYPT_INLINE constexpr Operation of(u32 number) {
        if (number < op_count) {
            return {static_cast<Op>(number)};
        }
        return {number % 2 == 0 ? Op::xts_encrypt : Op::xts_decrypt,
                static_cast<CipherId>(1 + (number - op_count) / 2)};
    }

    [[nodiscard]] constexpr u8 number() const { return operation_number(op, cipher); }

    [[nodiscard]] const char* name() const { return gpucrypt_op_name(number()); }

    constexpr auto operator<=>(const Operation&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// As the kernel spells them.
inline constexpr const char* cipher_names[cipher_count] = {"aes", "serpent", "twofish", "camellia",
                                                           "sm4"};

constexpr const char* name_of(CipherId cipher) { return cipher_names[static_cast<u8>(cipher)]; }

inline constexpr CipherId other_ciphers[] = {CipherId::serpent, CipherId::twofish,
                                             CipherId::camellia, CipherId::sm4};

/// In bytes, with both halves for XTS.
constexpr u32 longest_key(Operation operation) {
    const u32 one = operation.cipher == CipherId::sm4 ? 16 : 32;
    return operation.op == Op::copy ? 0 : is_xts(operation.op) ? 2 * one : one;
}

static_assert(Op{GPUCRYPT_OP_COPY} == Op::copy && Op{GPUCRYPT_OP_XTS_ENCRYPT} == Op::xts_encrypt &&
              Op{GPUCRYPT_OP_XTS_DECRYPT} == Op::xts_decrypt &&
              Op{GPUCRYPT_OP_CBC_ENCRYPT} == Op::cbc_encrypt &&
              Op{GPUCRYPT_OP_CBC_DECRYPT} == Op::cbc_decrypt &&
              Op{GPUCRYPT_OP_ECB_ENCRYPT} == Op::ecb_encrypt &&
              Op{GPUCRYPT_OP_ECB_DECRYPT} == Op::ecb_decrypt && Op{GPUCRYPT_OP_CTR} == Op::ctr);
static_assert(
    Operation(Op::xts_encrypt, CipherId::serpent).number() == GPUCRYPT_OP_SERPENT_ENCRYPT &&
    Operation(Op::xts_encrypt, CipherId::twofish).number() == GPUCRYPT_OP_TWOFISH_ENCRYPT &&
    Operation(Op::xts_encrypt, CipherId::camellia).number() == GPUCRYPT_OP_CAMELLIA_ENCRYPT &&
    Operation(Op::xts_decrypt, CipherId::sm4).number() == GPUCRYPT_OP_COUNT - 1);

}  // namespace gpucrypt
