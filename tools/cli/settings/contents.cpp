// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/settings/contents.h"

#include <blkid/blkid.h>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/devices/stack.h"
#include "tools/cli/settings/state_files.h"
#include "tools/cli/support/queries.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Record, sequence, tags)

namespace {

Record look_at(const Device& device) {
    const UniqueFd file = open_device(device);
    const std::unique_ptr<std::remove_pointer_t<blkid_probe>, decltype(&::blkid_free_probe)> probe(
        ::blkid_new_probe(), ::blkid_free_probe);
    const auto value = [&](const char* name) {
        const char* found = "";
        ::blkid_probe_lookup_value(probe.get(), name, &found, nullptr);
        return std::string(found);
    };
    Record record{device.sequence};
    if (probe && ::blkid_probe_set_device(probe.get(), file.get(), 0, 0) == 0 &&
        ::blkid_do_safeprobe(probe.get()) == 0) {
        for (const char* tag : {"UUID", "LABEL"}) {
            record.tags.push_back(normal_name_or_none(fmt::format("{}={}", tag, value(tag))));
        }
    }
    return record;
}

/// A volume with no record is only read again. So a failure must not keep it from its setting.
void save(const Device& volume, const Record& record) {
    try {
        write_state_file(volume.number, record);
    } catch (const std::runtime_error& error) {
        log_line(error.what());
    }
}

bool udev_runs() { return std::filesystem::exists("/run/udev/control"); }

/// Until udev has seen a device, its flags are not known. Its event is still to come then.
bool udev_keeps_private(const Device& device) {
    return udev_property(device, "DM_UDEV_DISABLE_OTHER_RULES_FLAG") == "1" ||
           udev_property(device, "DM_UDEV_PRIMARY_SOURCE_FLAG") != "1";
}

}  // namespace

std::optional<Record> read_record(const Device& volume) {
    const auto saved = read_state_file(volume.number);
    return !saved.is_null() && saved.at("sequence") == volume.sequence
               ? std::optional(saved.get<Record>())
               : std::nullopt;
}

void read_contents(const std::vector<Volume>& volumes) {
    std::vector<Device> asked;
    std::vector<Query> queries;
    for (const Volume& volume : volumes) {
        if (!volume.suspended) {
            asked.push_back(volume.device);
            queries.emplace_back([&volume] {
                save(volume.device, look_at(volume.device));
                return "";
            });
        }
    }
    const auto answers = run_queries(queries, spin_up_patience);
    // A disk that does not answer is not asked again at every event.
    for (std::size_t i = 0; i < answers.size(); ++i) {
        if (!answers[i].text && asked[i].exists()) {
            save(asked[i], Record{asked[i].sequence});
        }
    }
}

bool is_private(const Volume& volume) {
    const Volume top = top_of_cascade(volume);
    // cryptsetup's own, for a format or a re-encryption. They hold other volumes' keys.
    return top.kind == "TEMP" || top.kind == "SUBDEV" ||
           top.name.starts_with("temporary-cryptsetup-") ||
           (udev_runs() && udev_keeps_private(top.device));
}

}  // namespace gpucrypt::cli
