// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What is on a volume, for names such as UUID=... Only this and `bench` open a volume.
#pragma once

#include "tools/cli/devices/volume.h"

namespace gpucrypt::cli {

/// What the last look at a volume found.
struct Record {
    u64 sequence = 0;
    std::vector<std::string> tags{};  ///< Its contents' UUID=... and LABEL=...
};

std::optional<Record> read_record(const Device& volume);

/// Writes their records, but for those that are suspended. Call it before any thread starts.
void read_contents(const std::vector<Volume>& volumes);

/// Whether it is a temporary volume, whose program may fail to close it if anyone else opens it.
bool is_private(const Volume& volume);

}  // namespace gpucrypt::cli
