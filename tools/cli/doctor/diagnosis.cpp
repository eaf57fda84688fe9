// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/doctor/diagnosis.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "crypto_provider/uapi/gpucrypt.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {
namespace {

using Findings = std::vector<Finding>;

void check_absent_module(const Facts& facts, Findings& found) {
    if (!facts.platform_limit.empty()) {
        found.push_back({Finding::problem, facts.platform_limit,
                         "Install gpucrypt on a Linux system that runs on the hardware."});
    } else if (facts.fips) {
        found.push_back(
            {Finding::problem,
             "The kernel is in FIPS mode (fips=1), which allows only validated "
             "ciphers, so the module refuses to load.",
             "Volumes work as they are, on the CPU. Remove gpucrypt from this machine."});
    } else if (!facts.module_installed) {
        found.push_back(
            {Finding::problem,
             fmt::format("The module is not installed for Linux {}.", facts.kernel),
             fmt::format("Install gpucrypt-dkms and the headers of Linux {}.", facts.kernel)});
    } else if (facts.kept_out) {
        found.push_back({Finding::problem, "The module is kept out, so the CPU does all the work.",
                         "If that is not meant, remove gpucrypt's blacklist or install line from "
                         "/etc/modprobe.d or the kernel's command line."});
    } else if (facts.secure_boot) {
        found.push_back({Finding::problem, "The module is not loaded, and Secure Boot is on.",
                         fmt::format("Run 'modprobe gpucrypt'. If its key is rejected, run "
                                     "'mokutil --import {}', reboot and enrol the key.",
                                     facts.dkms_certificate)});
    } else {
        found.push_back(
            {Finding::problem, "The module is not loaded.", "Run 'modprobe gpucrypt'."});
    }
}

void check_module(const Snapshot& module, Findings& found) {
    if (module.protocol != GPUCRYPT_PROTOCOL) {
        found.push_back({Finding::problem,
                         fmt::format("The loaded module speaks protocol {}, and the programs {}.",
                                     module.protocol, GPUCRYPT_PROTOCOL),
                         "Install one release of both, and reboot."});
    }
    for (const Driver& driver : module.drivers) {
        if (driver.selftest == "running") {
            found.push_back({Finding::note, fmt::format("{} is still being tested.", driver.name),
                             "Wait a moment."});
        } else if (driver.selftest != "passed") {
            found.push_back({Finding::problem,
                             fmt::format("{} has not passed the kernel's self-test.", driver.name),
                             "The kernel will not use it. See 'dmesg', and report what it says."});
        } else if (!driver.wins && driver.name.starts_with("gpu-xts-")) {
            const std::string cipher = driver.name.substr(driver.name.rfind('-') + 1);
            found.push_back(
                {Finding::note, fmt::format("{} outranks {}.", driver.best_other, driver.name),
                 fmt::format("Load the module with a higher {}_priority for volumes to use it.",
                             cipher == "aes" ? "xts" : cipher)});
        }
    }
    if (module.offload == "never") {
        found.push_back({Finding::note, "Offload is set to never.",
                         "Write 'auto' to /sys/module/gpucrypt/parameters/offload."});
    }
    if (module.erasure_unconfirmed != 0) {
        found.push_back({Finding::note,
                         "A worker ended without confirming that its GPU had erased the keys.",
                         "If that matters here, reset the GPU or reboot."});
    }
}

void check_workers(const Facts& facts, Findings& found) {
    const bool serving = facts.module && facts.module->serving + facts.module->standby != 0;
    if (!serving && !facts.has_guest_port && !facts.gpu_obstacle.empty()) {
        found.push_back({Finding::problem, "No GPU can be used.", facts.gpu_obstacle + "."});
    }
    if (!facts.module) {
        return;
    }
    for (const Service& service : facts.module->services) {
        if (service.quarantine) {
            found.push_back(
                {Finding::problem,
                 fmt::format("The worker of the service {} gave a wrong result. Others that were "
                             "not checked may have been used.",
                             service.name),
                 "Repair that worker, then write 0 to /sys/class/misc/gpucrypt/quarantine."});
        }
    }
    if (!serving && !facts.faulty_gpus.empty()) {
        return;
    }
    if (!serving && facts.module->last_end == "probe_failed") {
        found.push_back({Finding::problem, "A worker failed the module's self-test.",
                         "Run 'gpucrypt selftest', and do not use that GPU until it passes."});
    } else if (!facts.stopped_workers.empty()) {
        found.push_back(
            {Finding::problem,
             "A worker has stalled: a signal or a debugger has stopped it. Requests "
             "wait for it for timeout_ms, and the CPU then does them.",
             fmt::format("Run 'kill -CONT {}'.", fmt::join(facts.stopped_workers, " "))});
    } else if (!serving && facts.module->last_end.ends_with("timeout")) {
        found.push_back({Finding::problem,
                         "A worker stalled and has not come back, so the CPU does all the work.",
                         "Look for Xid errors in 'dmesg', and run 'systemctl restart "
                         "gpucrypt.target'. In a guest, look at the host's worker too."});
    } else if (!serving && facts.module->protocol == GPUCRYPT_PROTOCOL) {
        found.push_back({Finding::problem, "No worker is serving, so the CPU does all the work.",
                         facts.has_guest_port
                             ? "Run 'systemctl start gpucrypt-guest' here, and start this guest's "
                               "gpucryptd on the host."
                             : "Run 'systemctl start gpucryptd@0', and see 'journalctl -u "
                               "gpucryptd@0'."});
    }
    if (facts.module->paused) {
        found.push_back({Finding::note, "gpucrypt is paused, so the CPU does all the work.",
                         "Run 'gpucrypt resume'."});
    } else if (facts.module->standby != 0 && facts.module->last_end == "paused") {
        found.push_back({Finding::note, "A worker has yet to reopen its GPU after a pause.",
                         "None is needed."});
    } else if (facts.module->standby != 0) {
        found.push_back({Finding::note, "A worker is on standby, because its GPU brought no gain.",
                         "None is needed: it tries again under heavy traffic. '--release-after 0' "
                         "in its options keeps the GPU."});
    }
    if (std::ranges::count(facts.module->workers, "emulated", &Worker::engine) != 0) {
        found.push_back({Finding::note, "A worker runs the emulated engine, which is for tests.",
                         "Remove '--engine emulated' from its options to use a GPU."});
    }
}

void check_quarantine(const Facts& facts, Findings& found) {
    for (const FaultyGpu& gpu : facts.faulty_gpus) {
        found.push_back(
            {Finding::problem, "A GPU is in quarantine: " + gpu.describe(),
             fmt::format("{}Undo any overclocking, or replace the GPU. Then {}, and run 'systemctl "
                         "restart gpucrypt.target'.",
                         gpu.may_have_escaped() ? "Check recent writes against a backup. " : "",
                         facts.has_guest_port
                             ? "run 'gpucrypt selftest --thorough' on the host, write 0 to "
                               "/sys/class/misc/gpucrypt/quarantine here"
                             : "test it with 'gpucrypt quarantine --clear'")});
    }
}

void check_timeouts(const Snapshot& module, Findings& found) {
    constexpr u64 recent_s = 600;
    const u64 timeouts = count_of(module.counters, "timeouts");
    if (timeouts == 0) {
        return;
    }
    const bool growing = timeouts > 1 && module.since_timeout.value_or(recent_s) < recent_s;
    found.push_back(
        {growing ? Finding::problem : Finding::note,
         fmt::format(
             "{}: {} since the module loaded{}. Each held up I/O for {} ms, and lost nothing.",
             growing ? "Time-outs are growing" : "There have been time-outs", timeouts,
             module.since_timeout ? fmt::format(", the last {} s ago", *module.since_timeout) : "",
             module.timeout_ms),
         "Look for Xid errors in 'dmesg', and for programs that keep the GPU busy. If it is only "
         "slow, raise timeout_ms."});
}

void check_configuration(const Facts& facts, Findings& found) {
    for (const BadLine& line : facts.bad_lines) {
        found.push_back({Finding::problem, line.describe() + ".",
                         line.file.starts_with("/etc/gpucrypt/")
                             ? "Mend the line, and run 'systemctl restart gpucrypt.target'."
                             : "Mend the line, and rebuild the initramfs."});
    }
    for (const BadLine& line : facts.settings.errors) {
        found.push_back(
            {Finding::problem, line.describe() + ".",
             "Mend the line, and run 'gpucrypt apply'. Until then no worker starts, and "
             "volumes that open stay on the CPU."});
    }
}

void check_boot(const Facts& facts, Findings& found) {
    constexpr const char* rebuild = "Rebuild the initramfs, and reboot.";
    if (facts.module && facts.kept_out) {
        found.push_back({Finding::problem,
                         "The module is loaded, although modprobe is told to keep it out.",
                         fmt::format("{} Until then, write 'never' to "
                                     "/sys/module/gpucrypt/parameters/offload.",
                                     rebuild)});
    }
    for (const auto& [name, value] : facts.unmet_parameters) {
        found.push_back(
            {value == "never" ? Finding::problem : Finding::note,
             fmt::format("modprobe is told {}={}, and the loaded module has another value.",
                         printable(name), printable(value)),
             fmt::format("Unless you changed it since the boot: {}", lower_case(rebuild))});
    }
    if (!facts.bare_initramfs.empty() && !facts.kept_out) {
        found.push_back(
            {Finding::problem,
             fmt::format("{} lacks the module, so the volumes that it opens cannot use it.",
                         facts.bare_initramfs),
             fmt::format("{} If a preset of mkinitcpio's names a configuration file, first "
                         "add gpucrypt to the HOOKS there.",
                         rebuild)});
    }
}

bool af_alg_refuses_async(const std::string& release) {
    std::pair<int, int> version;
    char dot = 0;
    std::istringstream(release) >> version.first >> dot >> version.second;
    return version >= std::pair(7, 2);
}

}  // namespace

std::vector<Finding> diagnose(const Facts& facts) {
    Findings found;
    if (facts.module) {
        check_module(*facts.module, found);
        check_timeouts(*facts.module, found);
    } else {
        check_absent_module(facts, found);
    }
    check_configuration(facts, found);
    check_boot(facts, found);
    check_quarantine(facts, found);
    check_workers(facts, found);
    std::ranges::move(diagnose_storage(facts), std::back_inserter(found));
    if (af_alg_refuses_async(facts.kernel)) {
        found.push_back({Finding::note,
                         "Since Linux 7.2, kcapi-enc and 'cryptsetup benchmark' cannot reach an "
                         "asynchronous driver. dm-crypt and eCryptfs still do.",
                         "Use 'gpucrypt selftest' and 'gpucrypt bench' instead."});
    }
    return found;
}

}  // namespace gpucrypt::cli
