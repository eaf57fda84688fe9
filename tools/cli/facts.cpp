// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/facts.h"

#include <sys/utsname.h>

#include <algorithm>

#include "gpu_worker/engine.h"
#include "gpu_worker/guest/protocol.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/claims.h"
#include "tools/cli/config_check.h"
#include "tools/cli/identify.h"
#include "tools/cli/platform.h"
#include "tools/cli/processes.h"
#include "tools/cli/queries.h"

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

}  // namespace

Facts gather_facts(const std::vector<std::string>& headers) {
    Facts facts;
    utsname system{};
    ::uname(&system);
    facts.kernel = system.release;
    facts.module = read_snapshot();
    facts.faulty_gpus = faulty_gpus();
    facts.module_installed = facts.module || ask(command({"modinfo", "gpucrypt"})).text;
    // With nothing to do, it prints nothing; in the module's place, an `install` line.
    const auto plan =
        facts.module ? std::nullopt : ask(command({"modprobe", "-bnv", "gpucrypt"})).text;
    facts.kept_out = plan && plan->find("gpucrypt.ko") == std::string::npos;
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
        facts.module->doubts =
            claims.bad_line.empty() ? claims.doubts() : std::vector<std::string>();
        std::erase_if(claims.all, [](const Claim& claim) { return claim.by_hand; });
        facts.settings_pending = claims.adopt(facts.settings, true);
    }
    facts.storage = survey_storage(facts.module ? facts.module->volumes : list_volumes(), headers);
    return facts;
}

}  // namespace gpucrypt::cli
