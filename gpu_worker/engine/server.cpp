// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/engine/server.h"

#include <algorithm>
#include <utility>

#include "crypto_provider/common/portable.h"

namespace gpucrypt {
namespace {

using namespace std::chrono_literals;

/// Half of what a display's watchdog is sure to allow, which leaves time to drain.
constexpr Duration longest_launch = 50ms;
/// Under a cap, a launch and the rest after it take about this long.
constexpr Duration sharing_period = 20ms;
/// Another program's frame waits for the rest of one, and for the GPU to change contexts.
constexpr Duration brief_launch = 420us;

u32 next_nonzero(u32 number) { return std::max(number + 1, 1U); }

}  // namespace

Server::Server(Engine& engine, const Arena& arena, const LaunchLimits& limits, Now now)
    : engine_(engine),
      arena_(arena),
      launcher_(engine.launcher_for(arena)),
      limits_(limits),
      now_(std::move(now)) {
    launch_.arena = arena.bytes().data();
}

void Server::start(const gpucrypt_geometry& geometry) {
    last_reset_ = 0;
    launch_.geometry = geometry;
    launch_.layout = gpucrypt_layout_of(&geometry);
    launch_.before = {};
}

void Server::forget() {
    // A named service is sent no key.
    if (!launcher_ || engine_.info().algorithms == 0) {
        return;
    }
    launcher_.reset();
    engine_.forget();
}

void Server::prepare() {
    if (!launcher_) {
        launcher_ = engine_.launcher_for(arena_);
    }
}

void Server::reset(u32 request) {
    last_reset_ = request;
    forget();
    gpucrypt_store_release(&arena_.control().reset_confirmed, request);
    prepare();
    gpucrypt_store_release(&arena_.control().reset_finished, request);
}

Duration Server::time_left(Clock::time_point moment) const {
    return std::max<Duration>(moment - now_(), Duration::zero());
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
    const auto now = now_();
    if (gpucrypt_load(&control.warm_up) == 1) {
        gpucrypt_store(&control.warm_up, 0U);
        warm_until_ = now + Duration(GPUCRYPT_WARM_UP_NS);
    }
    return now < warm_until_ && now >= neighbours_.crowded_until();
}

/// Whether to launch even with no work.
bool Server::stays() { return keeps_warm() || now_() < linger_until_; }

void Server::confirm_erasures() {
    gpucrypt_control& control = arena_.control();
    // The request before the next launch's look at the key table. Pairs with issue_ticket.
    launch_.erase_confirmed = gpucrypt_load_acquire(&control.erase_requested);
    gpucrypt_store_release(&control.erase_confirmed, launch_.erase_confirmed);
}

Duration Server::step() {
    gpucrypt_control& control = arena_.control();
    const Duration crowded = time_left(neighbours_.crowded_until());
    gpucrypt_store(&control.crowded, crowded != Duration::zero() ? 1U : 0U);
    const bool idle = !stays() && !has_work();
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
    if (idle && !stays() && !has_work()) {
        return crowded != Duration::zero() ? crowded : forever;
    }
    gpucrypt_store(&control.need_wakeup, 0U);

    const Duration rest = time_left(rest_until_);
    if (rest == Duration::zero()) {
        launch();
    }
    return rest;
}

void Server::launch() {
    const auto started = now_();
    // While the GPU is crowded, only `always` volumes send new work, and that does not give way.
    launch_.gives_way = limits_.gives_way && started >= neighbours_.crowded_until();
    launch_.brief = launch_.gives_way && neighbours_.are_present();
    const Duration life = limits_.max_share < 100 ? sharing_period * limits_.max_share / 100
                          : launch_.brief         ? brief_launch
                                                  : longest_launch;
    const Duration idle = launch_.gives_way ? std::max(limits_.idle, limits_.linger) : limits_.idle;
    launch_.life_ns = life.count();
    launch_.idle_ns = (keeps_warm() ? life : idle).count();
    const resident::Progress before = std::exchange(launch_.before, launcher_->run(launch_));

    const auto ended = now_();
    // Time spent waiting for other programs' turns is not ours, hence the limit.
    const Duration used = std::min<Duration>(ended - started, 2 * life);
    rest_until_ = ended + used * (100 - limits_.max_share) / limits_.max_share;
    if (launch_.gives_way) {
        neighbours_.note_launch(ended, ended - started, Duration(launch_.before.displaced_ns));
    }
    // Brief launches end before they have been idle for long, so the time to linger spans
    // several of them.
    if (ended < neighbours_.crowded_until()) {
        linger_until_ = {};
    } else if (launch_.brief && !std::ranges::equal(before.tails, launch_.before.tails)) {
        linger_until_ = ended + limits_.linger;
    }
}

}  // namespace gpucrypt
