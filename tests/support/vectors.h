// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Published vectors, from Debian's packages. GPUCRYPT_VECTORS may name a copy of
// python3-cryptography-vectors' ciphers/, and GPUCRYPT_BLOCK_VECTORS one of Crypto++'s TestData/.
#pragma once

#include "gpu_worker/selftest/known_answers.h"

namespace gpucrypt::test {

/// NIST's and RFC 3686's for AES: every whole-byte vector of XTS, CBC, ECB or CTR.
std::vector<Vector> load_vectors(const std::string& mode);

/// For another cipher: XTS in both directions, with every block vector as data and as tweak.
std::vector<Vector> load_vectors(CipherId cipher);

}  // namespace gpucrypt::test
