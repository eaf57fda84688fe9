// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Commands for cryptsetup, and the advice to move a slow cipher to a mode that can be offloaded.
#pragma once

#include "tools/cli/devices/volume.h"

namespace gpucrypt::cli {

/// One word for a shell.
std::string shell_word(const std::string& text);

/// The command, indented on a line of its own.
std::string cryptsetup(const std::string& action, const std::string& subject);

/// For a LUKS volume with a slow cipher that cannot be offloaded as it is: that cipher in XTS, such
/// as serpent-xts-plain64. Otherwise empty.
std::string xts_alternative(const Volume& volume);

/// The command for that, with its risks and the way back. The volume must have its `header`.
std::string how_to_convert(const Volume& volume);

}  // namespace gpucrypt::cli
