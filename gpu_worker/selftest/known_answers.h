// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Published vectors that an engine must reproduce before it is trusted with a request.
#pragma once

#include "gpu_worker/selftest/loopback.h"

namespace gpucrypt {

struct Vector {
    Message message;
    Bytes expected;
};

/// One block and its encryption, in hex.
struct BlockVector {
    std::string key;
    std::string plaintext;
    std::string ciphertext;
};

/// Ciphers other than AES have published vectors only for single blocks. This makes an encryption
/// and a decryption in XTS of two with keys of one length: `tweak`'s ciphertext masks `data`.
std::array<Vector, 2> xts_vectors_from(CipherId cipher, const BlockVector& data,
                                       const BlockVector& tweak);

/// Returns how many it checked. Throws Distrusted at a wrong result.
std::size_t check_known_answers(Engine& engine);

}  // namespace gpucrypt
