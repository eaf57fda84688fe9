// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/commands/commands.h"

#include <functional>
#include <thread>

#include "gpu_worker/module/module_device.h"
#include "gpu_worker/selftest/known_answers.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/devices/stack.h"
#include "tools/cli/doctor/diagnosis.h"
#include "tools/cli/measure/burn_in.h"
#include "tools/cli/settings/lookup.h"
#include "tools/cli/status/bindings.h"
#include "tools/cli/status/holds.h"
#include "tools/cli/status/status.h"
#include "tools/cli/support/json.h"

namespace gpucrypt::cli {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

/// Returns false if the time runs out first.
bool await(double seconds, const std::function<bool()>& condition) {
    const auto deadline = Clock::now() + Seconds(seconds);
    while (!condition()) {
        if (Clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(20ms);
    }
    return true;
}

u64 workers_in(const std::string& state) {
    return std::stoul(read_text("/sys/class/misc/gpucrypt/" + state).value_or("0"));
}

/// Workers on standby take a self-test as a reason to attach.
void recall_workers(const Snapshot& snapshot) {
    ModuleDevice().selftest();
    if (!await(60, [&] { return workers_in("serving") >= snapshot.serving + snapshot.standby; })) {
        fail("a worker did not come back from standby: see its journal");
    }
}

void test_module(Snapshot snapshot) {
    if (snapshot.standby != 0) {
        recall_workers(snapshot);
        snapshot = require_snapshot();
    }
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

Snapshot snapshot_with_volumes() {
    Snapshot snapshot = require_snapshot();
    add_volumes(snapshot);
    add_holds(snapshot, Claims::load());
    return snapshot;
}

/// With the top of a cascade first.
std::vector<Volume> volumes_called(const std::string& name, const Snapshot& snapshot) {
    const Devices named = nearest_volumes_of(require_subjects(name, snapshot.volumes).devices);
    std::vector<Volume> volumes = snapshot.volumes;
    std::erase_if(volumes, [&](const Volume& volume) { return !named.contains(volume.device); });
    if (volumes.empty()) {
        fail("dm-crypt has no part in {}", printable(name));
    }
    std::ranges::stable_sort(volumes, {}, &Volume::owner);
    return volumes;
}

}  // namespace

int show_status(const std::string& name, bool json) {
    // Totals since the module loaded cannot say where work goes now, so it looks twice.
    const Snapshot before = snapshot_with_volumes();
    std::this_thread::sleep_for(200ms);
    const Snapshot now = snapshot_with_volumes();
    const Snapshot recent = change_between(before, now);
    if (name.empty()) {
        fmt::print("{}", (json ? status_as_json : status_as_text)(now, recent));
    } else if (const auto volumes = volumes_called(name, now); json) {
        fmt::print("{}", volume_as_json(volumes[0], now, recent));
    } else {
        fmt::print("{}", volumes_as_text(volumes, now, recent));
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

int wait_for_workers(unsigned workers, double seconds) {
    // One on standby is ready too, and attaches when it is of use. Under `always`, that is now.
    const auto enough = [&] {
        const bool always = read_text("/sys/module/gpucrypt/parameters/offload") == "always";
        return workers_in("serving") + (always ? 0 : workers_in("standby")) >= workers;
    };
    if (!await(seconds, enough)) {
        fail("{} of {} workers serve after {} s: start gpucryptd, or see 'gpucrypt doctor'",
             require_snapshot().serving, workers, seconds);
    }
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
        test_module(*snapshot);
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

int top(double interval, unsigned count) {
    const char* separator = ::isatty(STDOUT_FILENO) != 0 ? "\x1b[H\x1b[2J" : "\n";
    Snapshot before = snapshot_with_volumes();
    auto started = Clock::now();
    for (unsigned shown = 0; count == 0 || shown < count; ++shown) {
        std::this_thread::sleep_for(Seconds(interval));
        Snapshot after = snapshot_with_volumes();
        const auto now = Clock::now();
        fmt::print("{}{}", separator, rates_as_text(before, after, Seconds(now - started).count()));
        checked(std::fflush(stdout), "write the output");
        before = std::move(after);
        started = now;
    }
    return exit_ok;
}

}  // namespace gpucrypt::cli
