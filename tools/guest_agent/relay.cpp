// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/guest_agent/relay.h"

#include <sys/sysinfo.h>

#include <random>

#include "gpu_worker/guest/channel.h"
#include "gpu_worker/module/standby.h"
#include "gpu_worker/support/program.h"
#include "tools/guest_agent/devices.h"

namespace gpucrypt::guest {
namespace {

using namespace std::chrono_literals;

/// A worker answers between launches, and may have to destroy or make a GPU context first.
constexpr Duration reply_limit = 5s;
/// A port with nobody at the other end is always readable, so it has to be polled.
constexpr Duration absent_host_delay = 250ms;

/// One conversation with the host, and the attachment that comes of it.
class Attempt {
public:
    Attempt(Channel& channel, FruitlessTries& tries, const StopSignal& stop)
        : channel_(channel), tries_(tries), stop_(stop) {}

    /// Returns false if the host did not answer.
    bool run() {
        Packet hello{Kind::hello, number_};
        hello.cpus = ::get_nprocs_conf();
        const auto ready = ask(hello, Kind::ready);
        if (!ready) {
            return false;
        }
        if (ready->protocol != GPUCRYPT_PROTOCOL) {
            throw Unsuitable(fmt::format(
                "the host's worker speaks protocol {} and this agent {}: install one release on "
                "both",
                ready->protocol, GPUCRYPT_PROTOCOL));
        }
        log("attaching the host's {} engine on {}", ready->offer.engine, ready->offer.device);
        if (attach(ready->offer)) {
            serve(std::chrono::seconds(ready->release_after_s));
        }
        return true;
    }

private:
    std::optional<Packet> ask(const Packet& question, Kind answer) {
        if (!channel_.send(question)) {
            return std::nullopt;
        }
        const auto deadline = Clock::now() + reply_limit;
        for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
            wait_for_input(channel_.descriptor(), deadline - now);
            const auto packets = channel_.receive();
            if (!packets) {
                break;
            }
            for (const Packet& packet : *packets) {
                if (packet.kind == answer && packet.conversation == number_) {
                    return packet;
                }
            }
        }
        return std::nullopt;
    }

    bool attach(const Offer& offer) {
        bool later = false;
        for (const u64 address : ivshmem_addresses()) {
            const auto answer = device_.attach(offer, GPUCRYPT_MEMORY_IVSHMEM, address);
            if (answer == ModuleDevice::Answer::attached) {
                return true;
            }
            later |= answer == ModuleDevice::Answer::later;
        }
        if (!later) {
            fail(
                "no ivshmem device holds the worker's arena: give QEMU the file that "
                "--guest-arena names, with share=on");
        }
        return false;
    }

    /// The host releases its GPU once we have been detached for a while.
    void serve(Duration release_after) {
        GainWatch watch(release_after);
        const auto end = pass_on_wakeups(watch);
        finish(end.value_or(GPUCRYPT_END_NONE));
        if (!end) {
            log("the host's GPU brings no gain: detached until there is reason to try again");
            tries_.add(watch);
            stand_by(tries_.delay(release_after), stop_);
        }
    }

    /// Returns the module's reason, if it was the module that ended the attachment, and nothing
    /// if `watch` gave up.
    std::optional<u32> pass_on_wakeups(GainWatch& watch) {
        bool announced = false;
        for (bool connected = channel_.send({Kind::start, number_}); connected;) {
            if (announced && watch.gives_up(device_)) {
                return std::nullopt;
            }
            pollfd watched[] = {for_input(device_.descriptor()), for_input(channel_.descriptor()),
                                for_input(stop_.descriptor())};
            if (!wait_for(watched, announced ? watch.time_left(Clock::now()) : forever)) {
                continue;
            }
            const gpucrypt_event event = device_.read_event();
            if (event.state == GPUCRYPT_STATE_ENDED || watched[2].revents != 0) {
                return event.end;
            }
            if (event.state == GPUCRYPT_STATE_SERVING && !std::exchange(announced, true)) {
                notify_supervisor("STATUS=serving");
            }
            connected = (watched[1].revents == 0 || channel_.receive().has_value()) &&
                        channel_.send({Kind::wake, number_});
        }
        return GPUCRYPT_END_NONE;
    }

    /// Without the host's word, closing the device leaves the erasure of keys unconfirmed.
    void finish(u32 end) {
        if (ask({Kind::stop, number_}, Kind::stopped)) {
            device_.detach();
        }
        device_ = ModuleDevice();
        notify_supervisor("STATUS=waiting for the host's worker");
        if (end != GPUCRYPT_END_NONE) {
            report_end(end);
        }
    }

    Channel& channel_;
    FruitlessTries& tries_;
    const StopSignal& stop_;
    ModuleDevice device_;
    u32 number_ = std::random_device()();
};

}  // namespace

void relay(const StopSignal& stop) {
    Channel channel(open_port());
    ivshmem_addresses();
    notify_supervisor("READY=1\nSTATUS=waiting for the host's worker");
    BackOff back_off;
    FruitlessTries tries;
    bool answered = true;
    do {
        if (ModuleDevice().usage().paused != 0 && !stand_by({}, stop)) {
            return;
        }
        const bool was_answered = std::exchange(answered, Attempt(channel, tries, stop).run());
        if (was_answered && !answered) {
            log("the host's worker does not answer; the CPU serves until it does");
        }
    } while (!stop.arrives_within(answered ? back_off.next_delay() : absent_host_delay));
}

}  // namespace gpucrypt::guest
