// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Finds out which of the module's transforms a volume has, by reading the volume while the module
// watches the buffer. Nothing else in `gpucrypt` opens a volume.
#pragma once

#include "tools/cli/snapshot.h"

namespace gpucrypt::cli {

/// What the last identification of a volume found.
struct Record {
    u64 sequence = 0;
    bool uses_module = false;
    std::string why_unknown{};
    bool probed = false;              ///< For the tags.
    std::vector<std::string> tags{};  ///< Its contents' UUID=... and LABEL=...
};

std::optional<Record> read_record(const Device& volume);

/// Names the volumes' transforms, and writes their records. With `probe`, it also looks at what
/// they hold. It leaves out those that are suspended. Call it before any thread starts.
void identify(const std::vector<Volume>& volumes, bool probe);

/// Records that a volume does not use the module, which is known without reading it.
void record_as_foreign(const Volume& volume);

/// Without one, the volume cannot have a transform that is still to be named.
bool may_have_unnamed_transform(const Volume& volume, const Transforms& transforms);

/// Its maker is still at work on it, and may fail to close it if anyone else has it open.
bool is_private(const Volume& volume);

/// Fills in `snapshot.volumes` from the module's table and the records. This reads no volume.
void add_volumes(Snapshot& snapshot);

}  // namespace gpucrypt::cli
