// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/guest/link.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "gpu_worker/guest/channel.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt::guest {
namespace {

/// QEMU closes its socket a moment before its arena, so a wipe may need another try.
constexpr Duration wipe_retry = std::chrono::milliseconds(250);

UniqueFd make_socket() {
    return UniqueFd(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                            "create a socket"));
}

UniqueFd listen_at(const std::string& path) {
    sockaddr_un address{AF_UNIX, {}};
    if (path.size() >= sizeof address.sun_path) {
        fail("a socket's path has {} bytes at most: shorten --guest-socket",
             sizeof address.sun_path - 1);
    }
    path.copy(address.sun_path, path.size());
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);

    const auto existing = std::filesystem::symlink_status(path);
    if (std::filesystem::exists(existing)) {
        if (!std::filesystem::is_socket(existing) ||
            ::connect(make_socket().get(), generic, sizeof address) == 0 || errno != ECONNREFUSED) {
            fail("{} is in use, or is no socket: name another with --guest-socket", path);
        }
        std::filesystem::remove(path);
    }
    UniqueFd listener = make_socket();
    const mode_t mask = ::umask(0177);
    const int bound = ::bind(listener.get(), generic, sizeof address);
    ::umask(mask);
    checked(bound, "create " + path);
    checked(::listen(listener.get(), 1), "listen at " + path);
    return listener;
}

/// Returns false if the guest has gone unattached for too long.
/// Nothing here may log, or a guest could fill the host's disk.
bool serve_connection(Channel channel, Conversation& conversation, const StopSignal& stop) {
    for (auto heard = Clock::now(); conversation.patience(heard) != Duration::zero();) {
        pollfd watched[] = {for_input(channel.descriptor()), for_input(stop.descriptor())};
        const Duration delay = conversation.step();
        if (!wait_for(watched, std::min(delay, conversation.patience(heard)))) {
            continue;
        }
        heard = Clock::now();
        const auto packets = channel.receive();
        if (!packets || watched[1].revents != 0) {
            return true;
        }
        for (const Packet& packet : *packets) {
            const auto reply = conversation.hear(packet);
            if (reply && !channel.send(*reply)) {
                return true;
            }
        }
    }
    return false;
}

bool hears_hello(Channel channel, const StopSignal& stop) {
    for (;;) {
        pollfd watched[] = {for_input(channel.descriptor()), for_input(stop.descriptor())};
        wait_for(watched, forever);
        const auto packets = channel.receive();
        if (!packets || watched[1].revents != 0) {
            return false;
        }
        if (std::ranges::count(*packets, Kind::hello, &Packet::kind) != 0) {
            return true;
        }
    }
}

}  // namespace

Listener::Listener(const std::filesystem::path& path) : socket_(listen_at(path)) {}

UniqueFd Listener::accept(Duration limit, const StopSignal& stop) const {
    pollfd watched[] = {for_input(socket_.get()), for_input(stop.descriptor())};
    wait_for(watched, limit);
    return UniqueFd(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
}

bool Listener::await_guest(const std::filesystem::path& arena, const StopSignal& stop) const {
    for (bool clean = false;;) {
        clean = clean || Arena::wipe_if_abandoned(arena);
        if (stop.arrives_within(Duration::zero())) {
            return false;
        }
        notify_supervisor("STATUS=on standby: no guest is using the GPU");
        if (UniqueFd stream = accept(clean ? forever : wipe_retry, stop)) {
            if (hears_hello(Channel(std::move(stream)), stop)) {
                return true;
            }
            clean = false;
        }
    }
}

bool Listener::serve(const Conversation& fresh, const StopSignal& stop) const {
    bool clean = false;
    for (auto left = Clock::now();;) {
        clean = clean || fresh.arena().wipe_if_abandoned();
        if (stop.arrives_within(Duration::zero())) {
            return false;
        }
        if (fresh.patience(left) == Duration::zero()) {
            return true;
        }
        notify_supervisor("READY=1\nSTATUS=waiting for QEMU");
        if (UniqueFd stream =
                accept(std::min(fresh.patience(left), clean ? forever : wipe_retry), stop)) {
            log("QEMU connected");
            notify_supervisor("STATUS=connected to QEMU");
            Conversation conversation = fresh;
            if (!serve_connection(Channel(std::move(stream)), conversation, stop)) {
                return true;
            }
            conversation.hang_up();
            clean = false;
            left = Clock::now();
        }
    }
}

}  // namespace gpucrypt::guest
