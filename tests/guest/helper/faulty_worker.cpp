// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <csignal>
#include <thread>

#include "crypto_provider/arena/checksum.h"
#include "gpu_worker/local_link.h"
#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/support/noise.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t triggered = 0;

class FaultyBinding : public Binding {
public:
    FaultyBinding(std::unique_ptr<Binding> honest, const Arena& arena, std::string fault)
        : honest_(std::move(honest)), arena_(arena), fault_(std::move(fault)) {}

    resident::Progress run(resident::Launch launch) override {
        if (fault_ == "wrong-in-batches") {
            finish_without_working(launch, 2);
            launch.idle_ns = 0;  // Or it would also take the next batch, honestly.
            return honest_->run(launch);
        }
        if (fault_ == "hasty" && triggered != 0) {
            send_sums_alone(launch);
            launch.idle_ns = 0;
            return honest_->run(launch);
        }
        if ((triggered == 0 && fault_ != "wrong-from-the-start") || fault_ == "slow-context") {
            return honest_->run(launch);
        }
        if (fault_ == "never") {
            std::this_thread::sleep_for(10ms);
        } else if (fault_ == "scribble") {
            fill_with_noise(arena_.bytes().first(launch.layout.data), ++scribbles_);
        } else if (fault_ == "invent") {
            launch.before = honest_->run(launch);
            for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
                const u32 next_lap = launch.before.tails[ring] + launch.geometry.ring_depth;
                resident::write_receipt(launch.cell(ring, next_lap), GPUCRYPT_STATUS_OK);
            }
        } else if (fault_ == "fork") {
            triggered = 0;
            leave_a_child();
        } else {
            finish_without_working(launch, 1);
        }
        return launch.before;
    }

private:
    /// In each ring that has so many cells waiting, or more.
    static void finish_without_working(resident::Launch& launch, u32 least) {
        for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
            u32& number = launch.before.tails[ring];
            const u32 waiting = gpucrypt_load_acquire(&launch.tail(ring)) - number;
            for (u32 i = 0; waiting >= least && i < min(waiting, launch.geometry.ring_depth); ++i) {
                resident::write_receipt(launch.cell(ring, number++), GPUCRYPT_STATUS_OK);
            }
        }
    }

    /// As if they had overtaken their results on the bus.
    static void send_sums_alone(const resident::Launch& launch) {
        const auto* slots = reinterpret_cast<gpucrypt_key_slot*>(launch.arena + launch.layout.keys);
        for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
            const u32 first = launch.before.tails[ring];
            if (gpucrypt_load_acquire(&launch.tail(ring)) == first) {
                continue;
            }
            const resident::Cell cell = launch.cell(ring, first);
            const gpucrypt_heading& heading = cell.order->heading;
            const auto iv = std::bit_cast<std::array<u64, 2>>(cell.order->ivs[0]);
            const u64 seed =
                gpucrypt_seed(gpucrypt_key_sum(slots[heading.key_slot * GPUCRYPT_KEY_COPIES].key,
                                               heading.key_bytes),
                              heading.op, iv[0], iv[1], first, 0);
            cell.receipt->sums[0].input = gpucrypt_sum(seed, cell.data, GPUCRYPT_ROW);
        }
        std::this_thread::sleep_for(20ms);
    }

    /// The child holds /dev/gpucrypt open, and its parent dies with requests outstanding.
    static void leave_a_child() {
        if (::fork() == 0) {
            std::this_thread::sleep_for(1h);
        }
        (void)std::raise(SIGKILL);
    }

    u64 scribbles_ = 0;
    std::unique_ptr<Binding> honest_;
    const Arena& arena_;
    std::string fault_;
};

class FaultyEngine : public Engine {
public:
    explicit FaultyEngine(std::string fault) : fault_(std::move(fault)) {}

    [[nodiscard]] const EngineInfo& info() const override { return honest_->info(); }

    std::unique_ptr<Binding> bind(const Arena& arena) override {
        while (fault_ == "slow-context" && triggered != 0) {
            std::this_thread::sleep_for(10ms);
        }
        return std::make_unique<FaultyBinding>(honest_->bind(arena), arena, fault_);
    }

    void forget() override { std::this_thread::sleep_for(fault_ == "slow-reset" ? 4s : 0s); }

private:
    std::unique_ptr<Engine> honest_ = make_emulated_engine();
    std::string fault_;
};

}  // namespace

void faulty_worker(const Arguments& arguments) {
    (void)std::signal(SIGUSR1, [](int) { triggered = 1; });
    (void)std::signal(SIGUSR2, [](int) { triggered = 0; });
    const StopSignal stop;
    FaultyEngine engine(arguments.at(0));
    Arena arena({4, default_ring_depth, 16, 0}, -1);
    Server server(engine, arena, {});
    EngineInfo info = engine.info();
    info.numa_node = arguments.size() > 1 ? std::stoi(arguments[1]) : -1;
    serve_module(server, arena, info, Duration::zero(), stop);
}

}  // namespace gpucrypt::test
