// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <csignal>
#include <thread>

#include "benchmarks/noise.h"
#include "crypto_provider/shared/portable.h"
#include "gpu_worker/local_link.h"
#include "gpu_worker/resident/completer.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {
namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t triggered = 0;

class FaultyBinding : public Binding {
public:
    FaultyBinding(std::unique_ptr<Binding> honest, const Arena& arena, std::string fault)
        : honest_(std::move(honest)), arena_(arena), fault_(std::move(fault)) {}

    std::span<resident::Progress> progress() override { return honest_->progress(); }
    std::span<resident::RingState> rings() override { return honest_->rings(); }

    void run(resident::Launch launch) override {
        launch.arena = arena_.bytes().data();
        if (fault_ == "wrong-in-batches") {
            for_each_ring(launch, skip_a_batch);
            launch.idle_ns = 0;  // Or it would also take the next batch, honestly.
            honest_->run(launch);
        } else if ((triggered == 0 && fault_ != "wrong-from-the-start") ||
                   fault_ == "slow-context") {
            honest_->run(launch);
        } else if (fault_ == "never") {
            std::this_thread::sleep_for(10ms);
        } else if (fault_ == "scribble") {
            bench::fill_with_noise(arena_.bytes().first(launch.layout.data), launch.number);
        } else if (fault_ == "twice") {
            honest_->run(launch);
            for_each_ring(launch, repeat_last_completion);
        } else if (fault_ == "fork") {
            triggered = 0;
            leave_a_child();
        } else {
            for_each_ring(launch, complete_without_working);
        }
    }

private:
    static void post(resident::RingView ring, resident::RingState& state, u32 cookie, u16 tag) {
        resident::write_completion(ring, state.completed++, {cookie, 0, tag, GPUCRYPT_STATUS_OK},
                                   {});
    }

    static void repeat_last_completion(resident::RingView ring, resident::RingState& state) {
        if (state.completed == 0) {
            return;  // Zeros would answer the ring's first request, with a wrong result.
        }
        const u64 word = ring.completion(state.completed - 1);
        post(ring, state, word, word >> GPUCRYPT_CQE_TAG_SHIFT);
    }

    static void complete_without_working(resident::RingView ring, resident::RingState& state) {
        const auto tail = static_cast<u32>(gpucrypt_load_acquire(&ring.tail()));
        for (auto position = static_cast<u32>(state.claims); position != tail; ++position) {
            const auto* request =
                reinterpret_cast<const gpucrypt_descriptor*>(ring.descriptor(position));
            post(ring, state, request->cookie, request->tag);
        }
        state.claims = u64{tail} << 32 | tail;
    }

    static void skip_a_batch(resident::RingView ring, resident::RingState& state) {
        if (static_cast<u32>(gpucrypt_load_acquire(&ring.tail()) - state.claims) > 1) {
            complete_without_working(ring, state);
        }
    }

    /// The child holds /dev/gpucrypt open, and its parent dies with requests outstanding.
    static void leave_a_child() {
        if (::fork() == 0) {
            std::this_thread::sleep_for(1h);
        }
        (void)std::raise(SIGKILL);
    }

    template <class Action>
    void for_each_ring(const resident::Launch& launch, Action action) {
        for (u32 i = 0; i < launch.geometry.ring_count; ++i) {
            action({launch, i}, rings()[i]);
        }
    }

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
    Arena arena({2, 256, 16, 0}, -1);
    Server server(engine, arena, {});
    EngineInfo info = engine.info();
    info.numa_node = arguments.size() > 1 ? std::stoi(arguments[1]) : -1;
    serve_module(server, arena, info, Duration::zero(), stop);
}

}  // namespace gpucrypt::test
