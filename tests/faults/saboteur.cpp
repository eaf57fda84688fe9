// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/faults/saboteur.h"

#include <atomic>
#include <csignal>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "crypto_provider/arena/checksum.h"
#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/support/noise.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

/// In each ring that has so many cells waiting, or more.
void finish_without_working(resident::Launch& launch, u32 least) {
    for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
        u32& number = launch.before.tails[ring];
        const u32 waiting = gpucrypt_load_acquire(&launch.tail(ring)) - number;
        for (u32 i = 0; waiting >= least && i < min(waiting, launch.geometry.ring_depth); ++i) {
            resident::write_receipt(launch.cell(ring, number++), GPUCRYPT_STATUS_OK);
        }
    }
}

/// As if they had overtaken their results on the bus.
void send_sums_alone(const resident::Launch& launch) {
    const auto* slots = reinterpret_cast<gpucrypt_key_slot*>(launch.arena + launch.layout.keys);
    for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
        const u32 first = launch.before.tails[ring];
        if (gpucrypt_load_acquire(&launch.tail(ring)) == first) {
            continue;
        }
        const resident::Cell cell = launch.cell(ring, first);
        const gpucrypt_heading& heading = cell.order->heading;
        const auto iv = std::bit_cast<std::array<u64, 2>>(cell.order->ivs[0]);
        const u64 seed = gpucrypt_seed(
            gpucrypt_key_sum(slots[heading.key_slot * GPUCRYPT_KEY_COPIES].key, heading.key_bytes),
            heading.op, iv[0], iv[1], first, 0);
        cell.receipt->sums[0].input = gpucrypt_sum(seed, cell.data, GPUCRYPT_ROW);
    }
    std::this_thread::sleep_for(20ms);
}

/// The child holds /dev/gpucrypt open, and its parent dies with requests outstanding.
void leave_a_child() {
    if (::fork() == 0) {
        std::this_thread::sleep_for(1h);
    }
    (void)std::raise(SIGKILL);
}

/// Receipts for cells that have not been sent.
void invent_receipts(const resident::Launch& launch) {
    for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
        const u32 next_lap = launch.before.tails[ring] + launch.geometry.ring_depth;
        resident::write_receipt(launch.cell(ring, next_lap), GPUCRYPT_STATUS_OK);
    }
}

class Saboteur : public Launcher {
public:
    Saboteur(const FaultyEngine& faulty, const Arena& arena, std::string file)
        : faulty_(faulty), file_(std::move(file)), inner_(faulty.engine->launcher_for(arena)) {}

    resident::Progress run(resident::Launch launch) override {
        static const std::map<std::string, Fault::Kind> inside = {
            {"staged_key", Fault::staged_key},
            {"round_key", Fault::round_key},
            {"table", Fault::table},
            {"tweak", Fault::tweak},
            {"skipped_rounds", Fault::skipped_rounds},
            {"lane", Fault::lane_cipher},
            {"all_lanes", Fault::all_lanes}};
        const std::string name = read_text(file_).value_or("");
        faulty_.inject(inside.contains(name) ? Fault::random(inside.at(name), faulty_.lanes, dice_)
                                             : Fault{});
        if (name == "cold") {
            return run_cold(launch);
        }
        launch.life_ns = Duration(5ms).count();
        if (!prepare(launch, name)) {
            return launch.before;
        }
        if (name == "key") {
            auto* slots = reinterpret_cast<gpucrypt_key_slot*>(launch.arena + launch.layout.keys);
            for (gpucrypt_key_slot& slot :
                 std::span(slots, launch.geometry.key_slots * GPUCRYPT_KEY_COPIES)) {
                slot.key[dice_() % 32] ^= slot.generation != 0 ? 1U << dice_() % 8 : 0;
            }
        }
        std::jthread noise;
        if (name == "data") {
            noise = std::jthread([&](const std::stop_token& stop) { flip_data(launch, stop); });
        }
        resident::Progress progress = inner_->run(launch);
        if (name == "invent") {
            // By then the module has stopped looking at idle rings.
            std::this_thread::sleep_for(600ms);
            launch.before = progress;
            invent_receipts(launch);
            std::ofstream(file_) << "invented\n";
        }
        // A damaged table is mended now, since a reset frees it.
        faulty_.inject({});
        progress.displaced_ns = name == "crowded" ? Duration(1h).count() : 0;
        return progress;
    }

private:
    /// Every launch is late, until they have followed each other for half a second.
    resident::Progress run_cold(const resident::Launch& launch) {
        busy_since_ = Clock::now() - busy_until_ > 5ms ? Clock::now() : busy_since_;
        std::this_thread::sleep_for(60ms);
        const resident::Progress progress = inner_->run(launch);
        busy_until_ = Clock::now();
        if (busy_until_ - busy_since_ > 500ms) {
            std::ofstream(file_) << "warm\n";
        }
        return progress;
    }

    /// Does the damage that comes before a launch. Returns whether the engine is still to run.
    bool prepare(resident::Launch& launch, const std::string& name) {
        if (name == "iv") {
            damage_ivs(launch);
        } else if (name == "idle") {
            finish_without_working(launch, 1);
        } else if (name == "wrong-in-batches") {
            finish_without_working(launch, 2);
            launch.idle_ns = 0;  // Or it would also take the next batch, honestly.
        } else if (name == "hasty") {
            send_sums_alone(launch);
            launch.idle_ns = 0;
        } else if (name == "never") {
            std::this_thread::sleep_for(10ms);
        } else if (name == "scribble") {
            fill_with_noise({launch.arena, launch.layout.data}, dice_());
        } else if (name == "fork") {
            leave_a_child();
        }
        return name != "idle" && name != "never" && name != "scribble";
    }

    void damage_ivs(const resident::Launch& launch) {
        for (u32 ring = 0; ring < launch.geometry.ring_count; ++ring) {
            const u32 first = launch.before.tails[ring];
            const u32 waiting = gpucrypt_load_acquire(&launch.tail(ring)) - first;
            // There are more if the module has wiped the arena.
            for (u32 i = 0; waiting <= launch.geometry.ring_depth && i < waiting; ++i) {
                const_cast<u8*>(
                    launch.cell(ring, first + i).order->ivs[0])[dice_() % GPUCRYPT_IV_BYTES] ^= 1;
            }
        }
    }

    /// At any moment, anywhere: in inputs, results, and free room.
    void flip_data(const resident::Launch& launch, const std::stop_token& stop) {
        const u64 ring_bytes = u64{launch.geometry.ring_depth} * GPUCRYPT_PAGE;
        do {
            u8* data = launch.arena + launch.layout.data +
                       dice_() % launch.geometry.ring_count * ring_bytes;
            std::atomic_ref(data[dice_() % ring_bytes]) ^= 1U << dice_() % 8;
            std::this_thread::sleep_for(20us);
        } while (!stop.stop_requested());
    }

    const FaultyEngine& faulty_;
    std::string file_;
    std::unique_ptr<Launcher> inner_;
    Clock::time_point busy_since_;
    Clock::time_point busy_until_;
    std::mt19937_64 dice_{std::random_device{}()};
};

class SabotagedEngine : public Engine {
public:
    SabotagedEngine(FaultyEngine faulty, std::string file)
        : faulty_(std::move(faulty)), file_(std::move(file)) {}

    [[nodiscard]] const EngineInfo& info() const override { return faulty_.engine->info(); }

    std::unique_ptr<Launcher> launcher_for(const Arena& arena) override {
        while (read_text(file_) == "slow-context") {
            std::this_thread::sleep_for(10ms);
        }
        return std::make_unique<Saboteur>(faulty_, arena, file_);
    }

    void forget() override {
        std::this_thread::sleep_for(read_text(file_) == "slow-reset" ? 4s : 0s);
    }

private:
    FaultyEngine faulty_;
    std::string file_;
};

}  // namespace

std::unique_ptr<Engine> make_sabotaged_engine(FaultyEngine faulty, std::string file) {
    return std::make_unique<SabotagedEngine>(std::move(faulty), std::move(file));
}

}  // namespace gpucrypt::test
