// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/mapper.h"

#include <fmt/format.h>
#include <libdevmapper.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <functional>
#include <memory>

#include "gpu_worker/config/names.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

using Task = std::unique_ptr<dm_task, decltype(&::dm_task_destroy)>;

// NOLINTNEXTLINE(cert-dcl50-cpp): the library's type
void discard_message(int, const char*, int, int, const char*, ...) {}

/// Null if it fails. A table can have keys in it, so the library is to wipe its buffers.
Task ask_mapper(int question, const std::function<int(dm_task*)>& select) {
    // Opening the control node would load the device mapper.
    if (::geteuid() != 0 || (question != DM_DEVICE_CREATE &&
                             !std::filesystem::exists("/sys/class/misc/device-mapper"))) {
        return {nullptr, ::dm_task_destroy};
    }
    ::dm_log_with_errno_init(discard_message);
    Task task(::dm_task_create(question), ::dm_task_destroy);
    if (task && (select(task.get()) == 0 || ::dm_task_secure_data(task.get()) == 0 ||
                 ::dm_task_run(task.get()) == 0)) {
        task.reset();
    }
    // It would keep the control node's descriptor, which a query's process loses.
    ::dm_lib_release();
    return task;
}

CryptLine without_key(u64 start, u64 length, std::string_view parameters) {
    const std::size_t key = parameters.find(' ') + 1;
    const std::size_t end = std::min(parameters.find(' ', key), parameters.size());
    // A key in the kernel's keyring has :BYTES:TYPE:DESCRIPTION here.
    const bool in_keyring = parameters.substr(key).starts_with(':');
    return {start, length,
            split(fmt::format("{}{}{}", parameters.substr(0, key), in_keyring ? ":" : "0",
                              parameters.substr(end)),
                  ' '),
            in_keyring ? std::strtoul(&parameters[key + 1], nullptr, 10) : (end - key) / 2};
}

}  // namespace

std::optional<std::vector<CryptLine>> read_crypt_lines(const Device& device) {
    const Task task = ask_mapper(DM_DEVICE_TABLE, [&](dm_task* asking) {
        return ::dm_task_set_major_minor(asking, static_cast<int>(major(device.id())),
                                         static_cast<int>(minor(device.id())), 0);
    });
    if (!task) {
        return std::nullopt;
    }
    std::vector<CryptLine> lines;
    void* next = nullptr;
    do {
        std::uint64_t start = 0;
        std::uint64_t length = 0;
        char* target = nullptr;
        char* parameters = nullptr;
        next = ::dm_get_next_target(task.get(), next, &start, &length, &target, &parameters);
        if (target != nullptr && std::string_view(target) == "crypt") {
            lines.push_back(without_key(start, length, parameters));
        }
    } while (next != nullptr);
    return lines;
}

Devices mapped_device(const std::string& name) {
    if (::geteuid() != 0) {
        Devices all = devices_in("/sys/block");
        std::erase_if(all,
                      [&](const Device& d) { return unescaped(d.attribute("dm/name")) != name; });
        return all;
    }
    const Task task = ask_mapper(
        DM_DEVICE_INFO, [&](dm_task* asking) { return ::dm_task_set_name(asking, name.c_str()); });
    dm_info info{};
    if (!task || ::dm_task_get_info(task.get(), &info) == 0 || info.exists == 0) {
        return {};
    }
    const auto device = Device::in(fmt::format("/sys/dev/block/{}:{}", info.major, info.minor));
    return device ? Devices{*device} : Devices();
}

std::pair<Device, UniqueFd> create_temporary_device(const std::string& name, u64 sectors,
                                                    const char* target,
                                                    const std::string& parameters) {
    const auto name_and_hide = [&](dm_task* task) {
        constexpr int flags = DM_UDEV_DISABLE_DM_RULES_FLAG | DM_UDEV_DISABLE_SUBSYSTEM_RULES_FLAG |
                              DM_UDEV_DISABLE_DISK_RULES_FLAG | DM_UDEV_DISABLE_OTHER_RULES_FLAG |
                              DM_UDEV_DISABLE_LIBRARY_FALLBACK;
        std::uint32_t cookie = 0;
        ::dm_udev_set_sync_support(0);
        return ::dm_task_set_name(task, name.c_str()) & ::dm_task_set_cookie(task, &cookie, flags);
    };
    const Task created = ask_mapper(DM_DEVICE_CREATE, [&](dm_task* task) {
        return name_and_hide(task) & ::dm_task_set_ro(task) &
               ::dm_task_add_target(task, 0, sectors, target, parameters.c_str());
    });
    const Devices devices = created ? mapped_device(name) : Devices();
    if (devices.empty()) {
        fail("cannot make a volume to measure, with the device mapper's target '{}': see 'dmesg'",
             target);
    }
    // If nothing has it open, this removes it at once.
    const auto remove_when_closed = [&] {
        ask_mapper(DM_DEVICE_REMOVE, [&](dm_task* task) {
            return name_and_hide(task) & ::dm_task_deferred_remove(task);
        });
    };
    try {
        UniqueFd file = open_device(*devices.begin());
        remove_when_closed();
        return {*devices.begin(), std::move(file)};
    } catch (const std::runtime_error&) {
        remove_when_closed();
        throw;
    }
}

}  // namespace gpucrypt::cli
