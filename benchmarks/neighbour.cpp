// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "benchmarks/neighbour.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "benchmarks/gpu_probes.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt::bench {
namespace {

bool send_number(const UniqueFd& line, double number) {
    return ::send(line.get(), &number, sizeof number, MSG_NOSIGNAL) == sizeof number;
}

[[noreturn]] void obey(const UniqueFd& line, int gpu) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
        double seconds = 0;
        while (::read(line.get(), &seconds, sizeof seconds) == sizeof seconds &&
               send_number(line, compute_for(gpu, seconds))) {
        }
    } catch (const std::exception& error) {
        log_line(error.what());
    }
    ::_exit(exit_failure);
}

}  // namespace

Neighbour::Neighbour(int gpu) {
    int ends[2];
    checked(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), "create a socket");
    line_ = UniqueFd(ends[0]);
    const UniqueFd childs_end(ends[1]);
    child_ = checked(::fork(), "start a compute program");
    if (child_ == 0) {
        obey(childs_end, gpu);
    }
}

Neighbour::~Neighbour() {
    ::kill(child_, SIGKILL);
    ::waitpid(child_, nullptr, 0);
}

void Neighbour::start(double seconds) const { (void)send_number(line_, seconds); }

double Neighbour::speed() const {
    double speed = 0;
    if (!wait_for_input(line_.get(), std::chrono::minutes(2)) ||
        ::read(line_.get(), &speed, sizeof speed) != sizeof speed) {
        fail("a compute program beside the worker failed: leave 'sharing' out with --only");
    }
    return speed;
}

}  // namespace gpucrypt::bench
