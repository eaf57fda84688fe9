// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What other people's libraries make of a message.
#pragma once

#include "gpu_worker/selftest/loopback.h"

namespace gpucrypt::test {

/// From OpenSSL, or for Serpent and Twofish from Nettle. Where libgcrypt has the cipher and the
/// key length too, it must agree, or this throws.
Bytes reference_result(const Message& message);

}  // namespace gpucrypt::test
