// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/quarantine.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {
namespace {

constexpr const char* module_files = "sys/class/misc/gpucrypt";

std::filesystem::path quarantine_folder(const std::filesystem::path& root = "/") {
    return root / "var/lib/gpucrypt/quarantine";
}

/// GPUCRYPT_CHECK_COUNT for a name that is not a check's.
u32 check_named(const std::string& name) {
    u32 check = GPUCRYPT_CHECK_NONE + 1;
    while (check < GPUCRYPT_CHECK_COUNT && name != gpucrypt_check_name(check)) {
        ++check;
    }
    return check;
}

/// A file bars its GPU by its name alone, whatever is in it.
std::vector<FaultyGpu> saved_gpus(const std::filesystem::path& root = "/") {
    std::vector<FaultyGpu> gpus;
    for (const auto& file : list_folder(quarantine_folder(root))) {
        if (gpucrypt_uuid_valid(file.filename().c_str()) == 0) {
            continue;
        }
        const auto saved = nlohmann::json::parse(read_text(file).value_or(""), nullptr, false);
        const auto field = [&](const char* name, const char* otherwise) {
            return saved.contains(name) && saved[name].is_string() ? saved[name].get<std::string>()
                                                                   : otherwise;
        };
        gpus.push_back({file.filename(), gpucrypt_check_name(check_named(field("check", ""))),
                        field("op", "unknown"), field("volume", "")});
    }
    return gpus;
}

/// Keeps other programs from the files while it lives. The folder need not exist.
UniqueFd lock_quarantine() {
    UniqueFd folder(::open(quarantine_folder().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // Anyone can open the folder and hold its lock, so the wait has a limit.
    const auto deadline = Clock::now() + std::chrono::seconds(2);
    while (folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && Clock::now() < deadline) {
        ::usleep(10'000);
    }
    return folder;
}

/// A faulty GPU may take the machine down next, so this waits for the disk.
void save(const FaultyGpu& gpu) {
    const nlohmann::json saved = {{"check", gpu.check}, {"op", gpu.op}, {"volume", gpu.volume}};
    const std::string text =
        saved.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
    const auto path = quarantine_folder() / gpu.uuid;
    const std::string action = "write " + path.string();
    // A guest's worker and `gpucrypt status` read it without being root.
    const mode_t mask = ::umask(022);
    std::error_code ignored;
    std::filesystem::create_directories(quarantine_folder(), ignored);
    const UniqueFd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
    ::umask(mask);
    checked(::write(checked(file.get(), action), text.data(), text.size()), action);
    checked(::syncfs(file.get()), action);
}

}  // namespace

bool FaultyGpu::may_have_escaped() const { return gpucrypt_check_is_late(check_named(check)) != 0; }

std::string FaultyGpu::describe() const {
    return fmt::format("{} gave a wrong result{}{}{}. {}", uuid,
                       op == "unknown" ? "" : " in " + printable(op),
                       volume.empty() ? "" : " for the volume " + printable(volume),
                       check == "unknown" ? "" : ", which the check " + check + " found",
                       may_have_escaped() ? "Earlier wrong results may have reached a disk."
                                          : "Nothing wrong has reached a disk or a reader.");
}

std::vector<FaultyGpu> faulty_gpus(const std::filesystem::path& root) {
    const std::vector<FaultyGpu> saved = saved_gpus(root);
    const bool lifted = read_text(root / module_files / "quarantine_lifted") == "1";
    std::vector<FaultyGpu> gpus = lifted ? std::vector<FaultyGpu>() : saved;
    for (Fields& row : parse_table(read_text(root / module_files / "faulty_gpus").value_or(""))) {
        const std::string number = row["volume"] == "0:0" ? "" : row["volume"];
        FaultyGpu gpu{row["uuid"], row["check"], row["op"],
                      read_text(root / "sys/dev/block" / number / "dm/name").value_or(number)};
        // The file knows more: the volume may have been closed since, or the module loaded again.
        const auto file = std::ranges::find(saved, gpu.uuid, &FaultyGpu::uuid);
        if (file != saved.end() && file->check == gpu.check &&
            (gpu.op == "unknown" || gpu.op == file->op)) {
            gpu = *file;
        }
        std::erase_if(gpus, [&](const FaultyGpu& other) { return other.uuid == gpu.uuid; });
        gpus.push_back(gpu);
    }
    return gpus;
}

void keep_quarantine(ModuleDevice& module) {
    const UniqueFd lock = lock_quarantine();
    const std::vector<FaultyGpu> saved = saved_gpus();
    const std::vector<FaultyGpu> faulty = faulty_gpus();
    for (const FaultyGpu& gpu : faulty) {
        module.set_quarantine(gpu.uuid, check_named(gpu.check));
    }
    try {
        for (const FaultyGpu& gpu : faulty) {
            if (std::ranges::count(saved, gpu) == 0) {
                save(gpu);
            }
        }
        for (const FaultyGpu& gpu : saved) {
            if (std::ranges::count(faulty, gpu.uuid, &FaultyGpu::uuid) == 0) {
                std::filesystem::remove(quarantine_folder() / gpu.uuid);
            }
        }
    } catch (const std::exception& error) {
        log("the quarantine is not saved for the next boot: {}", error.what());
    }
}

void clear_quarantine(const std::string& uuid) {
    const UniqueFd lock = lock_quarantine();
    if (std::filesystem::exists(std::filesystem::path("/") / module_files)) {
        ModuleDevice().set_quarantine(uuid, GPUCRYPT_CHECK_NONE);
    }
    std::filesystem::remove(quarantine_folder() / uuid);
}

}  // namespace gpucrypt
