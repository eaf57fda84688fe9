// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/server.h"

#include <algorithm>

#include "crypto_provider/common/portable.h"

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

/// Half of what a display's watchdog is sure to allow, which leaves time to drain.
constexpr Duration longest_launch = 50ms;
/// Under a cap, a launch and the rest after it take about this long.
constexpr Duration sharing_period = 20ms;
/// Finding that another program still needs the GPU takes about 7 ms from it.
constexpr Duration crowded_for = 250ms;

u32 next_nonzero(u32 number) { return std::max(number + 1, 1U); }

}  // namespace

Server::Server(Engine& engine, const Arena& arena, const LaunchLimits& limits)
    : engine_(engine), arena_(arena), binding_(engine.bind(arena)), limits_(limits) {
    const bool capped = limits.max_share < 100;
    launch_.arena = arena.bytes().data();
    launch_.life_ns = (capped ? sharing_period * limits.max_share / 100 : longest_launch).count();
}

void Server::start(const gpucrypt_geometry& geometry) {
    last_reset_ = 0;
    launch_.geometry = geometry;
    launch_.layout = gpucrypt_layout_of(&geometry);
    launch_.before = {};
}

void Server::forget() {
    // A named service is sent no key.
    if (!binding_ || engine_.info().algorithms == 0) {
        return;
    }
    binding_.reset();
    engine_.forget();
}

void Server::prepare() {
    if (!binding_) {
        binding_ = engine_.bind(arena_);
    }
}

void Server::reset(u32 request) {
    last_reset_ = request;
    forget();
    gpucrypt_store_release(&arena_.control().reset_confirmed, request);
    prepare();
    gpucrypt_store_release(&arena_.control().reset_finished, request);
}

bool Server::has_work() const {
    for (u32 ring = 0; ring < launch_.geometry.ring_count; ++ring) {
        if (gpucrypt_load(&launch_.tail(ring)) != launch_.before.tails[ring]) {
            return true;
        }
    }
    return false;
}

/// An idle GPU lowers its clocks, and raises them only after a while of work.
bool Server::keeps_warm() {
    gpucrypt_control& control = arena_.control();
    const auto now = Clock::now();
    if (gpucrypt_load(&control.warm_up) == 1) {
        gpucrypt_store(&control.warm_up, 0U);
        warm_until_ = now + Duration(GPUCRYPT_WARM_UP_NS);
    }
    return now < warm_until_ && now >= crowded_until_;
}

void Server::confirm_erasures() {
    gpucrypt_control& control = arena_.control();
    // The request before the next launch's look at the key table. Pairs with issue_ticket.
    launch_.erase_confirmed = gpucrypt_load_acquire(&control.erase_requested);
    gpucrypt_store_release(&control.erase_confirmed, launch_.erase_confirmed);
}

Duration Server::step() {
    gpucrypt_control& control = arena_.control();
    const Duration crowded = time_until(crowded_until_);
    gpucrypt_store(&control.crowded, crowded != Duration::zero() ? 1U : 0U);
    const bool idle = !keeps_warm() && !has_work();
    if (idle) {
        sleeps_ = next_nonzero(sleeps_);
        gpucrypt_store(&control.need_wakeup, sleeps_);
        // Our flag before our last look. Pairs with gpucrypt_worker_needs_waking.
        gpucrypt_full_fence();
    }
    confirm_erasures();
    // The request before the rings, which then get nothing more. Pairs with the module's reset().
    if (const u32 request = gpucrypt_load_acquire(&control.reset_requested);
        request != last_reset_ && !has_work()) {
        reset(request);
        return Duration::zero();
    }
    if (idle && !keeps_warm() && !has_work()) {
        return crowded != Duration::zero() ? crowded : forever;
    }
    gpucrypt_store(&control.need_wakeup, 0U);

    const Duration rest = time_until(rest_until_);
    if (rest == Duration::zero()) {
        launch();
    }
    return rest;
}

void Server::launch() {
    const auto started = Clock::now();
    // What comes while the GPU is crowded was set to `always`, or is the last of the rest.
    launch_.gives_way = limits_.gives_way && started >= crowded_until_;
    const Duration idle = launch_.gives_way ? std::max(limits_.idle, limits_.linger) : limits_.idle;
    launch_.idle_ns = keeps_warm() ? launch_.life_ns : idle.count();
    launch_.before = binding_->run(launch_);
    // Time spent waiting for other programs' turns is not ours, hence the limit.
    const auto ended = Clock::now();
    const Duration used = std::min<Duration>(ended - started, Duration(2 * launch_.life_ns));
    rest_until_ = ended + used * (100 - limits_.max_share) / limits_.max_share;
    if (launch_.before.crowded != 0) {
        crowded_until_ = ended + crowded_for;
    }
}

}  // namespace gpucrypt
