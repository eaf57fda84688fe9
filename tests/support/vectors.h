// SPDX-License-Identifier: GPL-2.0-only OR MIT
// NIST's and RFC 3686's vectors, from Debian's python3-cryptography-vectors.
#pragma once

#include "gpu_worker/loopback.h"

namespace gpucrypt::test {

struct Vector {
    Message message;
    Bytes expected;
};

/// Every whole-byte vector of XTS, CBC, ECB or CTR. GPUCRYPT_VECTORS may name their folder.
std::vector<Vector> load_vectors(const std::string& mode);

}  // namespace gpucrypt::test
