// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The worker's side of the talk with one guest, which it does not trust.
#pragma once

#include <algorithm>

#include "gpu_worker/engine/server.h"
#include "gpu_worker/guest/protocol.h"

namespace gpucrypt::guest {

class Conversation {
public:
    /// With `fit_rings`, a guest gets two rings for each of its CPUs at most.
    Conversation(Server& server, Arena& arena, const EngineInfo& info, bool fit_rings,
                 std::chrono::seconds release_after = {})
        : server_(server),
          arena_(arena),
          info_(info),
          fit_rings_(fit_rings),
          release_after_(release_after) {}

    /// Returns the reply, if the packet has one.
    std::optional<Packet> hear(const Packet& packet) {
        if (packet.kind == Kind::hello) {
            return greet(packet);
        }
        if (packet.conversation != number_) {
            return std::nullopt;
        }
        if (packet.kind == Kind::start && phase_ == Phase::offered) {
            server_.start(geometry_);
            phase_ = Phase::serving;
        } else if (packet.kind == Kind::stop) {
            hang_up();
            return Packet{Kind::stopped, number_};
        }
        return std::nullopt;
    }

    /// The guest has gone, and its keys go too.
    void hang_up() {
        if (std::exchange(phase_, Phase::silent) == Phase::serving) {
            server_.forget();
        }
    }

    [[nodiscard]] const Arena& arena() const { return arena_; }

    /// How much longer to keep the GPU open, if the guest has not been attached since `since`.
    [[nodiscard]] Duration patience(Clock::time_point since) const {
        return phase_ != Phase::silent || release_after_ == Duration::zero()
                   ? forever
                   : time_until(since + release_after_);
    }

    /// As Server::step.
    Duration step() { return phase_ == Phase::serving ? server_.step() : forever; }

private:
    enum class Phase { silent, offered, serving };

    Packet greet(const Packet& hello) {
        hang_up();
        server_.prepare();
        number_ = hello.conversation;
        phase_ = hello.protocol == GPUCRYPT_PROTOCOL ? Phase::offered : Phase::silent;
        Packet ready{Kind::ready, number_};
        ready.offer = Offer::of(arena_, info_);
        ready.release_after_s = release_after_.count();
        if (fit_rings_) {
            ready.offer.geometry.ring_count = std::min(
                2 * std::clamp(hello.cpus, 1U, GPUCRYPT_MAX_RINGS), arena_.geometry().ring_count);
        }
        geometry_ = ready.offer.geometry;
        return ready;
    }

    Server& server_;
    Arena& arena_;
    const EngineInfo& info_;
    bool fit_rings_;
    std::chrono::seconds release_after_;
    Phase phase_ = Phase::silent;
    u32 number_ = 0;
    gpucrypt_geometry geometry_{};
};

}  // namespace gpucrypt::guest
