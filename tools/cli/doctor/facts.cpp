// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/doctor/facts.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>

#include "gpu_worker/engine/engine.h"
#include "gpu_worker/guest/protocol.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/doctor/config_check.h"
#include "tools/cli/status/bindings.h"
#include "tools/cli/status/holds.h"
#include "tools/cli/status/processes.h"
#include "tools/cli/support/platform.h"
#include "tools/cli/support/queries.h"

namespace gpucrypt::cli {
namespace {

/// NVIDIA's driver can take several seconds to wake each GPU.
constexpr std::chrono::seconds command_patience{30};

Answer ask(const Query& query) { return run_queries({query}, command_patience).front(); }

bool secure_boot_is_on() {
    // Four bytes of attributes, then the value.
    const auto variable =
        read_text("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");
    return variable && variable->size() == 5 && variable->back() == 1;
}

void compare_with_modprobe(Facts& facts) {
    const ModuleOrders orders =
        read_module_orders(ask(command({"modprobe", "--showconfig"})).text.value_or(""));
    facts.kept_out = orders.kept_out;
    for (const auto& [name, value] : orders.parameters) {
        if (read_text("/sys/module/gpucrypt/parameters/" + name).value_or(value) != value) {
            facts.unmet_parameters[name] = value;
        }
    }
}

/// Each generator has its own name for an image, and its own program to list one.
std::string bare_initramfs(const std::string& kernel) {
    const std::string package = read_text("/lib/modules/" + kernel + "/pkgbase").value_or(kernel);
    for (const std::string& image :
         {"/boot/initrd.img-" + kernel, "/boot/initramfs-" + package + ".img"}) {
        for (const char* lister : {"lsinitramfs", "lsinitcpio", "lsinitrd"}) {
            const auto files = ::access(image.c_str(), R_OK) == 0
                                   ? ask(command({lister, image})).text
                                   : std::nullopt;
            if (files) {
                const auto has = [&](const char* name) {
                    return files->find(name) != std::string::npos;
                };
                return has("/dm-crypt.ko") && !has("/gpucrypt.ko") ? image : "";
            }
        }
    }
    return "";
}

}  // namespace

Facts gather_facts(const std::vector<std::string>& headers) {
    Facts facts;
    utsname system{};
    ::uname(&system);
    facts.kernel = system.release;
    facts.module = read_snapshot();
    facts.faulty_gpus = faulty_gpus();
    facts.module_installed = facts.module || ask(command({"modinfo", "gpucrypt"})).text;
    compare_with_modprobe(facts);
    facts.bare_initramfs = facts.module_installed ? bare_initramfs(facts.kernel) : "";
    facts.platform_limit = platform_limit();
    facts.dkms_certificate = dkms_certificate();
    facts.secure_boot = secure_boot_is_on();
    facts.fips = read_text("/proc/sys/crypto/fips_enabled") == "1";
    facts.has_guest_port = std::ranges::any_of(
        list_folder("/sys/class/virtio-ports"),
        [](const auto& port) { return read_text(port / "name") == guest::port_name; });
    if (!facts.module || facts.module->serving + facts.module->standby == 0) {
        facts.gpu_obstacle = ask([] {
                                 return cuda_obstacle(0);
                             }).text.value_or("NVIDIA's driver does not answer: see 'dmesg'");
    }
    facts.stopped_workers = stopped_workers();
    facts.settings = read_settings();
    facts.bad_lines = check_config_files();
    if (facts.module) {
        add_volumes(*facts.module);
        Claims claims = Claims::load();
        // A bad line has a finding of its own.
        if (claims.bad_line.empty()) {
            add_holds(*facts.module, claims);
        }
        facts.unmatched = describe_unmatched(facts.settings, facts.module->volumes);
        facts.overrides = describe_overrides(claims);
        std::erase_if(claims.all, [](const Claim& claim) { return claim.by_hand; });
        facts.settings_pending = claims.adopt(facts.settings, true);
    }
    facts.storage = survey_storage(facts.module ? facts.module->volumes : list_volumes(), headers);
    return facts;
}

}  // namespace gpucrypt::cli
