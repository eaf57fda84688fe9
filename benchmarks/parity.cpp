// SPDX-License-Identifier: GPL-2.0-only OR MIT
// parity-bench: the parity service on large stripes, beside ISA-L. Speeds count the data blocks.
#include <fmt/ranges.h>
#include <isa-l/raid.h>

#include <algorithm>
#include <future>

#include "benchmarks/gpu_probes.h"
#include "benchmarks/load.h"
#include "benchmarks/noise.h"
#include "benchmarks/parity_call.h"
#include "gpu_worker/engine_options.h"
#include "gpu_worker/support/program.h"

namespace gpucrypt::bench {
namespace {

using Seconds = std::chrono::duration<double>;

struct Options {
    EngineOptions engine;
    double seconds = 0.3;
    u32 threads = std::clamp<u32>(usable_cpus().size(), 3, 16) - 2;
    u32 mib_per_thread = 128;
};

/// One thread's stripes, far larger than a cache. Each is its data blocks, and then P and Q.
class Stripes {
public:
    Stripes(u32 count, u32 bytes, u32 mib)
        : blocks(count), block_bytes(bytes), memory_(std::size_t{mib} << 20) {
        fill_with_noise(memory_.bytes(), blocks);
    }

    [[nodiscard]] u32 data_bytes() const { return blocks * block_bytes; }

    u8* next() {
        const std::size_t size = data_bytes() + 2 * block_bytes;
        return &memory_.bytes()[position_++ % (memory_.bytes().size() / size) * size];
    }

    /// Runs pq_gen or pq_check.
    int with_isal(int (*function)(int, int, void**), u8* stripe) const {
        void* pointers[256];
        for (std::size_t i = 0; i < blocks + 2; ++i) {
            pointers[i] = stripe + i * block_bytes;
        }
        return function(static_cast<int>(blocks + 2), static_cast<int>(block_bytes), pointers);
    }

    u32 blocks;
    u32 block_bytes;

private:
    Mapping memory_;
    std::size_t position_ = 0;
};

u64 run_isal(Stripes& stripes, Clock::time_point end) {
    u64 count = 0;
    for (; Clock::now() < end; ++count) {
        stripes.with_isal(pq_gen, stripes.next());
    }
    return count;
}

/// Keeps a ring busy. Without `copies`, the stripes are taken to lie in the arena already.
class Feeder {
public:
    Feeder(Stripes& stripes, bool copies)
        : stripes_(stripes),
          copies_(copies),
          model_(parity_call(Bytes(stripes.data_bytes()), pq_coefficients(stripes.blocks))) {}

    u64 run(Loopback& loopback, u32 ring, Clock::time_point end) {
        std::array<Item, 16> items{};
        for (Item& item : items) {
            item = {make_transfer(model_.ring_bytes(), model_.parameters), nullptr};
            unused_.push_back(&item);
        }
        for (bool sending = true; sending || unused_.size() != items.size();) {
            sending = Clock::now() < end;
            for (; sending && !unused_.empty(); unused_.pop_back()) {
                gpucrypt_transfers_add(&loopback.producer(ring).waiting, unused_.back());
            }
            loopback.send(ring, *this, !copies_);
            loopback.collect(ring, *this, !copies_);
            loopback.check_progress(end);
        }
        return finished_;
    }

    void describe(gpucrypt_transfer& /*transfer*/, gpucrypt_order& order) const {
        model_.describe(order);
    }
    const u8* input(gpucrypt_transfer& transfer, u8* data) {
        Item& item = static_cast<Item&>(transfer);
        const u32 bytes = stripes_.data_bytes();
        item.stripe = copies_ ? stripes_.next() : data;
        if (copies_) {
            std::memcpy(data, item.stripe, bytes);
        }
        std::copy(model_.input.begin() + bytes, model_.input.end(), data + bytes);
        return data;
    }
    void copy_out(gpucrypt_transfer& transfer, const u8* result) {
        constexpr u32 check_every = 256;
        Item& item = static_cast<Item&>(transfer);
        const bool checked = finished_++ % check_every == 0;
        if (copies_ || checked) {
            std::memmove(item.stripe + stripes_.data_bytes(), result + model_.result_offset(),
                         model_.output.size());
        }
        if (checked && stripes_.with_isal(pq_check, item.stripe) != 0) {
            throw Distrusted("the engine's parity differs from ISA-L's");
        }
        unused_.push_back(&item);
    }

private:
    struct Item : gpucrypt_transfer {
        u8* stripe;
    };

    Stripes& stripes_;
    bool copies_;
    Call model_;
    std::vector<Item*> unused_;
    u64 finished_ = 0;
};

/// The median of three runs. `work` takes a thread's number and the end, and counts stripes.
double measure_gbps(u32 threads, u32 data_bytes, double seconds, const auto& work) {
    std::array<double, 3> rates{};
    for (double& rate : rates) {
        const auto start = Clock::now();
        const auto end = start + std::chrono::duration_cast<Duration>(Seconds(seconds));
        std::vector<std::future<u64>> counts;
        for (u32 thread = 0; thread < threads; ++thread) {
            counts.push_back(std::async(std::launch::async, [&, thread] {
                stay_on_cpu_of(thread);
                return work(thread, end);
            }));
        }
        for (auto& count : counts) {
            rate += static_cast<double>(count.get() * data_bytes) / 1e9;
        }
        rate /= Seconds(Clock::now() - start).count();
    }
    std::ranges::sort(rates);
    return rates[1];
}

int run(const Options& options) {
    ThirdPartyEngine engine = parity_engine(options.engine);
    const double link = options.engine.name == "cuda" ? measure_link_gbps(false) : 0;
    Loopback loopback(engine, {options.threads, default_ring_depth, 1, 0});
    fmt::print("{} engine on {}; {} threads; GB/s of data blocks\n", engine.info().name,
               engine.info().device, options.threads);
    fmt::print("{}\n", link == 0 ? "the emulated engine says nothing about a GPU's speed"
                                 : fmt::format("link to the GPU, one way: {:.1f}", link));
    fmt::print("{:>7}{:>7}{:>10}{:>10}{:>10}{:>10}{:>10}{:>11}\n", "disks", "block", "isal_1",
               "isal", "copied_1", "copied", "ring", "ring/link");
    for (const auto& [blocks, kib] : {std::pair{4U, 32U}, {8, 16}, {16, 8}, {30, 4}}) {
        std::vector<std::unique_ptr<Stripes>> stripes(options.threads);
        for (auto& own : stripes) {
            own = std::make_unique<Stripes>(blocks, kib << 10, options.mib_per_thread);
        }
        const auto isal = [&](u32 thread, auto end) { return run_isal(*stripes[thread], end); };
        const auto rings = [&](bool copies) {
            return [&, copies](u32 thread, auto end) {
                return Feeder(*stripes[thread], copies).run(loopback, thread, end);
            };
        };
        const auto measure = [&](u32 threads, const auto& work) {
            return measure_gbps(threads, stripes[0]->data_bytes(), options.seconds, work);
        };
        const std::array rates = {measure(1, isal), measure(options.threads, isal),
                                  measure(1, rings(true)), measure(options.threads, rings(true)),
                                  measure(options.threads, rings(false))};
        fmt::print("{:>5}+2{:>6}K{:>10.2f}{:>11}\n", blocks, kib, fmt::join(rates, ""),
                   link == 0 ? "-" : fmt::format("{:.2f}", rates.back() / link));
    }
    return exit_ok;
}

}  // namespace
}  // namespace gpucrypt::bench

int main(int argc, char** argv) {
    gpucrypt::bench::Options options;
    return gpucrypt::run_program(
        "parity-bench", "Measures the parity service beside ISA-L.", argc, argv,
        [&](CLI::App& app) {
            gpucrypt::add_engine_options(app, options.engine);
            app.add_option("--seconds", options.seconds, "For each run (default 0.3)")
                ->check(CLI::Range(0.001, 30.0));
            app.add_option("--threads", options.threads, "Each has a ring (default: up to 14)")
                ->check(CLI::Range(1U, gpucrypt::most_useful_rings));
            app.add_option("--mib", options.mib_per_thread, "Stripes for each thread (default 128)")
                ->check(CLI::Range(4, 4096));
            return [&] { return gpucrypt::bench::run(options); };
        });
}
