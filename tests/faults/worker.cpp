// SPDX-License-Identifier: GPL-2.0-only OR MIT
// faulty-worker: serves a guest as gpucryptd does, with the fault that a file names at each launch.
#include <CLI/CLI.hpp>
#include <fstream>
#include <map>
#include <thread>

#include "crypto_provider/common/portable.h"
#include "gpu_worker/guest/link.h"
#include "gpu_worker/options.h"
#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/support/text.h"
#include "tests/faults/engines.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

class Saboteur : public Binding {
public:
    Saboteur(const FaultyEngine& faulty, const Arena& arena, std::string file)
        : faulty_(faulty), file_(std::move(file)), inner_(faulty.engine->bind(arena)) {}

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
        for (u32 i = 0; i < launch.geometry.ring_count; ++i) {
            damage_ring(launch, i, name);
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
        resident::Progress progress = name != "idle" ? inner_->run(launch) : launch.before;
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

    void damage_ring(resident::Launch& launch, u32 ring, const std::string& name) {
        const u32 tail = gpucrypt_load_acquire(&launch.tail(ring));
        if (tail - launch.before.tails[ring] > launch.geometry.ring_depth) {
            return;  // The module has wiped the arena.
        }
        for (u32 number = launch.before.tails[ring]; number != tail; ++number) {
            const resident::Cell cell = launch.cell(ring, number);
            if (name == "iv") {
                const_cast<u8*>(cell.order->ivs[0])[dice_() % GPUCRYPT_IV_BYTES] ^= 1;
            } else if (name == "idle") {
                resident::write_receipt(cell, GPUCRYPT_STATUS_OK);
                launch.before.tails[ring] = tail;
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
    std::unique_ptr<Binding> inner_;
    Clock::time_point busy_since_;
    Clock::time_point busy_until_;
    std::mt19937_64 dice_{std::random_device{}()};
};

class SabotagedEngine : public Engine {
public:
    SabotagedEngine(const EngineOptions& options, std::string file)
        : faulty_(options.name == "cuda" ? make_faulty_cuda_engine(options.gpu)
                                         : make_faulty_host_engine(false)),
          file_(std::move(file)) {}

    [[nodiscard]] const EngineInfo& info() const override { return faulty_.engine->info(); }

    std::unique_ptr<Binding> bind(const Arena& arena) override {
        return std::make_unique<Saboteur>(faulty_, arena, file_);
    }

private:
    FaultyEngine faulty_;
    std::string file_;
};

int serve(const WorkerOptions& options, const std::string& file) {
    const StopSignal stop;
    SabotagedEngine engine(options.engine, file);
    Arena arena = Arena::in_file(options.guest_arena, options.geometry, -1);
    Server server(engine, arena, options.limits);
    const guest::Listener listener(options.guest_socket);
    arena.keep_file();
    std::ignore = listener.serve({server, arena, engine.info(), true}, stop);
    return exit_ok;
}

}  // namespace
}  // namespace gpucrypt::test

int main(int argc, char** argv) {
    gpucrypt::WorkerOptions options;
    std::string file;
    return gpucrypt::run_program("faulty-worker", "For tests.", argc, argv, [&](CLI::App& app) {
        gpucrypt::declare_shared_options(app, options);
        app.add_option("--fault-file", file)->required();
        return [&] { return gpucrypt::test::serve(options, file); };
    });
}
