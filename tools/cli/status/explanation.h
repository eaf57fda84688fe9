// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Why work goes where it goes, in words.
#pragma once

#include "tools/cli/status/snapshot.h"

namespace gpucrypt::cli {

struct Reason {
    std::string name;  ///< The counter's, without "cpu_".
    std::string meaning;
    u64 requests;
};

/// For such a name, in words.
std::string meaning_of_reason(std::string_view name);

/// The reasons for CPU use that occurred, the commonest first.
std::vector<Reason> cpu_reasons(const Counters& counters);

/// One sentence about the present. `recent` has the counts of the last moments: see
/// change_between().
std::string explain(const Snapshot& snapshot, const Snapshot& recent);

/// A few words, such as "on the CPU, because the CPU is faster".
std::string explain_volume(const Volume& volume, const Snapshot& snapshot, const Snapshot& recent);

/// The same for all its layers together.
std::string explain_opened(const Opened& opened, const Snapshot& snapshot, const Snapshot& recent);

/// Whether nothing but its traffic decides if it is offloaded now.
bool can_offload(const Volume& volume, const Snapshot& snapshot);

/// Each GPU's name, and what its worker is doing.
std::string describe_gpu(const Snapshot& snapshot, const Snapshot& recent);

/// It does not use gpucrypt, and would if it were opened now.
bool was_opened_too_early(const Volume& volume, const Snapshot& snapshot);

/// The faster CPU driver that it would fall back on if it were opened now. Usually empty.
std::string better_fallback_for(const Volume& volume, const Snapshot& snapshot);

/// The kernel does not say which of its own drivers a volume has. Empty unless only one can be it.
std::string driver_of(const Volume& volume, const Snapshot& snapshot);

/// The setting that is in force: auto, always or never. Empty if it does not use gpucrypt.
std::string offload_of(const Volume& volume, const Snapshot& snapshot);

}  // namespace gpucrypt::cli
