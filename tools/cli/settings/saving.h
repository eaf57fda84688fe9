// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt set --save`: a volume's line in volumes.conf.
#pragma once

#include "tools/cli/devices/opened.h"
#include "tools/cli/settings/claims.h"

namespace gpucrypt::cli {

/// The file's text with this setting for a name. Only the setting's word changes in a line that it
/// has already. Throws if the result would mean anything else.
std::string with_setting(const std::string& text, const std::string& name,
                         gpucrypt_offload offload);

/// Gives each of `opened` a line, under a name that outlasts a reboot, and changes any other line
/// that names it alone. Returns the normal names of those lines. If another line would override
/// them, it throws and writes nothing.
std::set<std::string> save_setting(const std::vector<Opened>& opened,
                                   const std::vector<Volume>& volumes, gpucrypt_offload offload);

}  // namespace gpucrypt::cli
