// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/commands/commands.h"

#include <thread>

#include "gpu_worker/module/module_device.h"
#include "gpu_worker/selftest/known_answers.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/commands/workers.h"
#include "tools/cli/doctor/diagnosis.h"
#include "tools/cli/measure/burn_in.h"
#include "tools/cli/settings/lookup.h"
#include "tools/cli/status/bindings.h"
#include "tools/cli/status/status.h"
#include "tools/cli/support/json.h"

namespace gpucrypt::cli {
namespace {

using namespace std::chrono_literals;

void test_module(const Snapshot& snapshot) {
    const int workers = ModuleDevice().selftest();
    if (workers == 0) {
        fail("the module has no worker to test: start gpucryptd, or see 'gpucrypt doctor'");
    }
    for (const Driver& driver : snapshot.drivers) {
        if (driver.selftest != "passed") {
            fail("{} has not passed the kernel's self-test: see 'dmesg'", driver.name);
        }
    }
    for (const Worker& worker : snapshot.workers) {
        if (worker.state == "serving") {
            fmt::print("module: passed, through worker {} ({} engine on {})\n", worker.id,
                       worker.engine, worker.device);
        }
    }
}

}  // namespace

int show_status(const std::string& name, Format format) {
    // Totals since the module loaded cannot say where work goes now, so it looks twice.
    const Snapshot before = snapshot_with_volumes();
    std::this_thread::sleep_for(200ms);
    const Snapshot now = snapshot_with_volumes();
    const Snapshot recent = change_between(before, now);
    const bool json = format == Format::json;
    if (name.empty()) {
        fmt::print("{}", json ? status_as_json(now, recent)
                              : status_as_text(now, recent, format == Format::verbose));
    } else {
        const auto opened = require_opened(name, now.opened, now.volumes);
        fmt::print("{}", json ? volume_as_json(opened[0], now, recent)
                              : volumes_as_text(opened, now, recent));
    }
    return exit_ok;
}

int show_metrics() {
    auto snapshot = read_snapshot();
    if (snapshot) {
        add_volumes(*snapshot);
    }
    fmt::print("{}", status_as_prometheus(snapshot));
    return exit_ok;
}

int selftest(const EngineOptions& options, bool engine_named, double thorough_s) {
    const auto snapshot = read_snapshot();
    if (!engine_named && thorough_s == 0 && snapshot &&
        snapshot->serving + snapshot->standby != 0 && !cuda_obstacle(options.gpu).empty()) {
        fmt::print("engine: skipped, since this machine has no GPU of its own to use\n");
    } else {
        const auto engine = make_engine(options);
        fmt::print("engine: passed {} known answers ({} engine on {})\n",
                   check_known_answers(*engine), engine->info().name, engine->info().device);
        time_reset(*engine);
        time_transport(*engine);
        if (thorough_s != 0) {
            burn_in(*engine, thorough_s);
        }
    }
    if (thorough_s != 0) {
        return exit_ok;
    }
    if (snapshot) {
        test_module(recall_workers(*snapshot));
    } else {
        fmt::print("module: skipped, since it is not loaded\n");
    }
    return exit_ok;
}

int doctor(const std::vector<std::string>& headers, bool json) {
    const auto findings = diagnose(gather_facts(headers));
    const auto problems = std::ranges::count(findings, Finding::problem, &Finding::weight);
    auto list = nlohmann::json::array();
    std::string text;
    for (const Finding& finding : findings) {
        const char* weight = finding.weight == Finding::problem ? "problem" : "note";
        list.push_back({{"weight", weight}, {"what", finding.what}, {"remedy", finding.remedy}});
        text += fmt::format("{}: {}\n  remedy: {}\n", weight, finding.what, finding.remedy);
    }
    text += problems == 0 ? "No problems found.\n" : "";
    fmt::print("{}", json ? json_text({{"problems", problems}, {"findings", list}}) + "\n" : text);
    return problems == 0 ? exit_ok : exit_failure;
}

}  // namespace gpucrypt::cli
