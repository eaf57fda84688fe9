// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucrypt-guest
#include "gpu_worker/config/settings.h"
#include "gpu_worker/module/hardening.h"
#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/program.h"
#include "tools/guest_agent/relay.h"

namespace gpucrypt {
namespace {

int run() {
    const ModuleDevice keeps_module_loaded;
    const StopSignal stop;
    hold_if_needed();
    Hardening().lock_memory();
    guest::relay(stop);
    return exit_ok;
}

}  // namespace
}  // namespace gpucrypt

int main(int argc, char** argv) {
    return gpucrypt::run_program("gpucrypt-guest",
                                 "Lets a virtual machine's kernel use the host's gpucryptd.", argc,
                                 argv, [](CLI::App&) { return gpucrypt::run; });
}
