// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt wait`, `pause` and `resume`
#include "tools/cli/commands/workers.h"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <functional>
#include <thread>

#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/status/processes.h"

namespace gpucrypt::cli {
namespace {

constexpr double worker_patience_s = 60;

/// Returns false if the time runs out first.
bool await(double seconds, const std::function<bool()>& condition) {
    const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
    while (!condition()) {
        if (Clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return true;
}

std::string module_file(const std::string& name) { return "/sys/class/misc/gpucrypt/" + name; }

u64 number_in(const std::string& name) {
    return std::stoul(read_text(module_file(name)).value_or("0"));
}

void write_paused(bool paused) {
    if (std::ofstream file(module_file("paused")); !(file << paused << std::flush)) {
        fail("cannot write {}: {}", module_file("paused"), describe_errno());
    }
}

/// A worker is on standby only once it has closed its GPU. Returns false if one has not.
bool await_release(std::vector<int> workers) {
    const bool released = await(worker_patience_s, [&] {
        std::erase_if(workers, [](int pid) { return ::kill(pid, 0) != 0; });
        return read_text(module_file("workers")) == "" && number_in("standby") >= workers.size();
    });
    if (!released) {
        log("paused, but a worker still has the GPU open: see 'gpucrypt doctor'");
    } else if (has_other_workers()) {
        log("a worker for a guest or a service may still have the GPU open: 'systemctl stop "
            "gpucrypt.target' stops those");
    }
    return released;
}

/// Returns its exit status, as a shell would.
int run_command(std::vector<std::string> words) {
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    pid_t child = 0;
    if (const int error =
            ::posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ)) {
        log("cannot run '{}': {}", printable(words[0]), describe_errno(error));
        return error == ENOENT ? 127 : 126;
    }
    // The terminal sends these to the command too, which may choose to go on.
    (void)std::signal(SIGINT, SIG_IGN);
    (void)std::signal(SIGQUIT, SIG_IGN);
    int status = 0;
    checked(::waitpid(child, &status, 0), "wait for the command");
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

Snapshot recall_workers(const Snapshot& snapshot) {
    if (snapshot.paused) {
        fail("gpucrypt is paused: run 'gpucrypt resume'");
    }
    if (snapshot.standby == 0) {
        return snapshot;
    }
    // They take a self-test as a reason to attach.
    ModuleDevice().selftest();
    if (!await(worker_patience_s,
               [&] { return number_in("serving") >= snapshot.serving + snapshot.standby; })) {
        fail("a worker did not come back from standby: see its journal");
    }
    return require_snapshot();
}

int wait_for_workers(unsigned workers, double seconds) {
    // One on standby is ready too, and attaches when it is of use. Under `always`, that is now.
    const auto enough = [&] {
        const bool always = read_text("/sys/module/gpucrypt/parameters/offload") == "always";
        const bool standby_counts = !always && number_in("paused") == 0;
        return number_in("serving") + (standby_counts ? number_in("standby") : 0) >= workers;
    };
    if (!await(seconds, enough)) {
        const Snapshot snapshot = require_snapshot();
        fail("{} of {} workers serve after {} s: {}", snapshot.serving, workers, seconds,
             snapshot.paused ? "run 'gpucrypt resume'"
                             : "start gpucryptd, or see 'gpucrypt doctor'");
    }
    return exit_ok;
}

int pause_gpu(const std::vector<std::string>& command) {
    ModuleDevice module;
    // Before the pause, since a worker has no name for a moment on its way to standby.
    const std::vector<int> workers = local_workers();
    if (!command.empty()) {
        module.pause();
        await_release(workers);
        return run_command(command);
    }
    write_paused(true);
    if (!await_release(workers)) {
        return exit_failure;
    }
    log("paused: the CPU does all the work until 'gpucrypt resume' or a reboot");
    return exit_ok;
}

int resume_gpu() {
    const ModuleDevice needs_root;
    const bool was_paused = number_in("paused") != 0;
    write_paused(false);
    if (number_in("paused") != 0) {
        fail("it stays paused until the command of a 'gpucrypt pause -- COMMAND' has ended");
    }
    log_line(was_paused ? "resumed" : "it was not paused");
    return exit_ok;
}

}  // namespace gpucrypt::cli
