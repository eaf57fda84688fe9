// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Ciphers and cascades, under the names that VeraCrypt gives them.
#pragma once

#include <string>
#include <vector>

namespace gpucrypt::cli {

/// Such as {"aes", "twofish", "serpent"}, in XTS. The first is nearest to the disk.
using Cascade = std::vector<std::string>;

/// Takes AES-Twofish-Serpent, AES(Twofish(Serpent)), serpent-xts-plain64 and the like, in any
/// case. Empty for anything else.
Cascade parse_cascade(const std::string& text);

/// The same, but it throws.
Cascade require_cascade(const std::string& text);

/// Such as AES-Twofish-Serpent.
std::string name_of_cascade(const Cascade& cascade);

}  // namespace gpucrypt::cli
