// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/guest/link.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "gpu_worker/guest/channel.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt::guest {
namespace {

Descriptor make_socket() {
    return Descriptor(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),
                              "create a socket"));
}

Descriptor listen_at(const std::string& path) {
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
    Descriptor listener = make_socket();
    const mode_t mask = ::umask(0177);
    const int bound = ::bind(listener.get(), generic, sizeof address);
    ::umask(mask);
    checked(bound, "create " + path);
    checked(::listen(listener.get(), 1), "listen at " + path);
    return listener;
}

/// Nothing here may log, or a guest could fill the host's disk.
void serve_connection(Channel channel, Conversation conversation, const StopSignal& stop) {
    for (;;) {
        pollfd watched[] = {for_input(channel.descriptor()), for_input(stop.descriptor())};
        if (!wait_for(watched, conversation.step())) {
            continue;
        }
        const auto notes = channel.receive();
        if (!notes || watched[1].revents != 0) {
            return;
        }
        for (const Note& note : *notes) {
            const auto reply = conversation.hear(note);
            if (reply && !channel.send(*reply)) {
                return;
            }
        }
    }
}

}  // namespace

void serve(const std::filesystem::path& path, const Conversation& fresh, const StopSignal& stop) {
    const Descriptor listener = listen_at(path);
    while (!stop.arrives_within(Duration::zero())) {
        notify_supervisor("READY=1\nSTATUS=waiting for QEMU");
        pollfd watched[] = {for_input(listener.get()), for_input(stop.descriptor())};
        wait_for(watched, forever);
        Descriptor stream(
            ::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (stream) {
            log("QEMU connected");
            notify_supervisor("STATUS=connected to QEMU");
            serve_connection(Channel(std::move(stream)), fresh, stop);
        }
    }
}

}  // namespace gpucrypt::guest
