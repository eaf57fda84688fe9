// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/commands.h"

#include <functional>
#include <thread>

#include "gpu_worker/known_answers.h"
#include "gpu_worker/module_device.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/diagnosis.h"
#include "tools/cli/status.h"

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

}  // namespace

int show_status(bool json, bool prometheus) {
    const auto format = json ? status_as_json : prometheus ? status_as_prometheus : status_as_text;
    fmt::print("{}", format(require_snapshot()));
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

int selftest(const EngineOptions& options, bool engine_named) {
    const auto snapshot = read_snapshot();
    if (!engine_named && snapshot && snapshot->serving + snapshot->standby != 0 &&
        !cuda_obstacle(options.gpu).empty()) {
        fmt::print("engine: skipped, since this machine has no GPU of its own to use\n");
    } else {
        const auto engine = make_engine(options);
        fmt::print("engine: passed {} known answers ({} engine on {})\n",
                   check_known_answers(*engine), engine->info().name, engine->info().device);
    }
    if (snapshot) {
        test_module(*snapshot);
    } else {
        fmt::print("module: skipped, since it is not loaded\n");
    }
    return exit_ok;
}

int doctor(const std::vector<std::string>& headers) {
    int problems = 0;
    for (const Finding& finding : diagnose(gather_facts(headers))) {
        const bool problem = finding.weight == Finding::problem;
        problems += problem ? 1 : 0;
        fmt::print("{}: {}\n  remedy: {}\n", problem ? "problem" : "note", finding.what,
                   finding.remedy);
    }
    if (problems == 0) {
        fmt::print("No problems found.\n");
    }
    return problems == 0 ? exit_ok : exit_failure;
}

int top(double interval, unsigned count) {
    const char* separator = ::isatty(STDOUT_FILENO) != 0 ? "\x1b[H\x1b[2J" : "\n";
    Snapshot before = require_snapshot();
    auto started = Clock::now();
    for (unsigned shown = 0; count == 0 || shown < count; ++shown) {
        std::this_thread::sleep_for(Seconds(interval));
        Snapshot after = require_snapshot();
        const auto now = Clock::now();
        fmt::print("{}{}", separator, rates_as_text(before, after, Seconds(now - started).count()));
        checked(std::fflush(stdout), "write the output");
        before = std::move(after);
        started = now;
    }
    return exit_ok;
}

}  // namespace gpucrypt::cli
