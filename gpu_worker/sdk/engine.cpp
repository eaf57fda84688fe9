// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/sdk/engine.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "crypto_provider/arena/checksum.h"
#include "gpu_worker/resident/atomics.h"

namespace gpucrypt {
namespace {

using resident::Launch;

class PollingLauncher : public Launcher {
public:
    explicit PollingLauncher(std::unique_ptr<worker::Service> service)
        : service_(std::move(service)) {
        jobs_.reserve(GPUCRYPT_MAX_RINGS);
        cells_.reserve(GPUCRYPT_MAX_RINGS);
    }

    resident::Progress run(Launch launch) override {
        const u64 started = resident::now_ns();
        for (u64 busy = started;; sched_yield()) {
            const bool worked = serve_batch(launch);
            const u64 now = resident::now_ns();
            busy = worked ? now : busy;
            if (now - busy >= launch.idle_ns || now - started >= launch.life_ns) {
                return launch.before;
            }
        }
    }

private:
    static_assert(GPUCRYPT_MAX_RINGS <= worker::most_jobs);

    bool serve_batch(Launch& launch) {
        jobs_.clear();
        cells_.clear();
        for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
            // The tail before the order and the data. Pairs with gpucrypt_cells_send.
            const u32 tail = gpucrypt_load_acquire(&launch.tail(ring));
            // An honest sender has one job in a ring at most.
            if (tail != std::exchange(launch.before.tails[ring], tail)) {
                admit(
                    launch.cell(ring, tail - 1),
                    {launch.pages(ring), std::size_t{launch.geometry.ring_depth} * GPUCRYPT_PAGE});
            }
        }
        if (!jobs_.empty()) {
            service_->compute(jobs_);
        }
        for (std::size_t i = 0; i < jobs_.size(); ++i) {
            cells_[i].receipt->sums[0] = sums_of(jobs_[i], cells_[i].number);
            resident::write_receipt(cells_[i], GPUCRYPT_STATUS_OK);
        }
        return !jobs_.empty();
    }

    /// Taken once the service is done, so that they show any change to its input until then.
    static gpucrypt_sums sums_of(const worker::Job& job, u32 cell) {
        const auto halves = std::bit_cast<std::array<u64, 2>>(job.parameters);
        const u64 seed =
            gpucrypt_seed(0, GPUCRYPT_OP_SERVICE, halves[0], halves[1], cell, job.output.size());
        return {gpucrypt_sum(seed + job.input.size(), job.input.data(), job.input.size()),
                gpucrypt_sum(seed + 1, job.output.data(), job.output.size())};
    }

    /// A guest may have written the order, and may change it at any time.
    void admit(const resident::Cell& cell, std::span<u8> pages) {
        const gpucrypt_order order = *cell.order;
        // Keeps the compiler from reading the arena again in place of our copy.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        const gpucrypt_heading& heading = order.heading;
        const u64 offset = gpucrypt_result_offset(heading.length);
        if (heading.op == GPUCRYPT_OP_SERVICE &&
            (heading.key_bytes | heading.key_slot | heading.reserved) == 0 && heading.length != 0 &&
            heading.result_length != 0 &&
            offset + heading.result_length <= std::min<u64>(pages.size(), GPUCRYPT_MAX_REQUEST)) {
            const worker::Job job{pages.first(heading.length),
                                  pages.subspan(offset, heading.result_length),
                                  std::to_array(order.ivs[0])};
            if (service_->accepts(job)) {
                jobs_.push_back(job);
                cells_.push_back(cell);
                return;
            }
        }
        resident::write_receipt(cell, GPUCRYPT_STATUS_BAD_ORDER);
    }

    std::unique_ptr<worker::Service> service_;
    std::vector<worker::Job> jobs_;
    std::vector<resident::Cell> cells_;  ///< Of those jobs.
};

}  // namespace

ThirdPartyEngine::ThirdPartyEngine(const char* name, u32 version, EngineOptions options,
                                   worker::Factory make)
    : options_(std::move(options)), make_(std::move(make)) {
    if (gpucrypt_service_valid(name, version) == 0) {
        fail(
            "a service needs a version from 1, and a name that has 1 to 31 of the characters a-z, "
            "0-9, _ and -");
    }
    info_.name = options_.name;
    info_.device = options_.name == "emulated" ? "a CPU" : fmt::format("GPU {}", options_.gpu);
    info_.algorithms = 0;
    info_.service.version = version;
    std::string_view(name).copy(info_.service.name, sizeof info_.service.name - 1);
}

std::unique_ptr<Launcher> ThirdPartyEngine::launcher_for(const Arena& arena) {
    return std::make_unique<PollingLauncher>(
        make_({arena.bytes(), options_.gpu, options_.name == "emulated"}));
}

}  // namespace gpucrypt
