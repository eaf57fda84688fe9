// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/support/daemon.h"

#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

namespace gpucrypt {

using namespace std::chrono_literals;

StopSignal::StopSignal() {
    sigset_t set;
    sigemptyset(&set);
    for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
        sigaddset(&set, number);
    }
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    signals_ = UniqueFd(checked(::signalfd(-1, &set, SFD_CLOEXEC), "watch for signals"));
    (void)std::signal(SIGPIPE, SIG_IGN);
}

void notify_supervisor(std::string_view state) {
    const char* variable = ::secure_getenv("NOTIFY_SOCKET");
    const std::string_view path = variable != nullptr ? variable : "";
    sockaddr_un address{AF_UNIX, {}};
    if (path.empty() || path.size() >= sizeof address.sun_path) {
        return;
    }
    path.copy(address.sun_path, path.size());
    if (path.front() == '@') {
        address.sun_path[0] = '\0';
    }
    const UniqueFd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    ::sendto(socket.get(), state.data(), state.size(), MSG_DONTWAIT | MSG_NOSIGNAL,
             reinterpret_cast<const sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + path.size());
}

Duration BackOff::next_delay() {
    constexpr Duration shortest = 100ms;
    constexpr Duration longest = 30s;
    const auto now = Clock::now();
    delay_ =
        now - attempt_started_ > 2 * longest ? shortest : std::clamp(2 * delay_, shortest, longest);
    attempt_started_ = now + delay_;
    return delay_;
}

}  // namespace gpucrypt
