// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt bench`. The module ends a bypass when its descriptor closes, so nothing here needs
// undoing after a signal.
#include <sys/sysmacros.h>

#include <thread>

#include "gpu_worker/arena/operation.h"
#include "gpu_worker/module/module_device.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/commands/bench_report.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/workers.h"
#include "tools/cli/measure/scratch_volume.h"
#include "tools/cli/settings/lookup.h"
#include "tools/cli/status/bindings.h"
#include "tools/cli/status/explanation.h"
#include "tools/cli/support/machine.h"

namespace gpucrypt::cli {
namespace {

/// A turn is the time of one sample. These are for each volume.
constexpr double warm_up_turns = 4;
constexpr double disk_turns = 2;
constexpr double all_turns =
    1 + warm_up_turns + std::size(loads) * (2 * pairs_of_samples + disk_turns);

/// It is drawn only on a terminal.
class ProgressBar {
public:
    explicit ProgressBar(double total) : total_(total) { advance(0); }
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { draw(std::string(width + 20, ' ') + '\r'); }

    void advance(double steps) {
        done_ = std::min(done_ + steps, total_);
        const std::string bar(static_cast<std::size_t>(width * done_ / total_), '#');
        draw(fmt::format("Measuring [{:<{}}] {:3.0f}%", bar, width, 100 * done_ / total_));
    }

private:
    static constexpr int width = 40;

    static void draw(const std::string& line) {
        if (::isatty(STDERR_FILENO) != 0) {
            (void)std::fprintf(stderr, "\r%s", line.c_str());
        }
    }

    double total_;
    double done_ = 0;
};

/// The bytes that have been read from a volume and written to it, and likewise for its disks.
class Traffic {
public:
    explicit Traffic(const Device& volume) : volume_{volume}, disks_(with_all_below(volume_)) {
        std::erase_if(disks_, [](const Device& device) { return !devices_under(device).empty(); });
        volume_before_ = bytes_on(volume_);
        disks_before_ = bytes_on(disks_);
    }

    /// Since this was made, beyond what we have read.
    [[nodiscard]] double beyond(double ours_on_volume, double ours_on_disks) const {
        return std::max({bytes_on(volume_) - volume_before_ - ours_on_volume,
                         bytes_on(disks_) - disks_before_ - ours_on_disks, 0.0});
    }

private:
    static double bytes_on(const Devices& devices) {
        u64 bytes = 0;
        for (const Device& device : devices) {
            const Counters io = read_io(device);
            bytes += count_of(io, "bytes_read") + count_of(io, "bytes_written");
        }
        return static_cast<double>(bytes);
    }

    Devices volume_;
    Devices disks_;
    double volume_before_;
    double disks_before_;
};

void refuse_never(const Opened& opened, const Snapshot& snapshot) {
    const auto is_barred = [&](std::size_t layer) {
        const Volume& volume = snapshot.volumes[layer];
        return !volume.kept_by.empty() || offload_of(volume, snapshot) == "never";
    };
    if (opened.layers.empty() || std::ranges::any_of(opened.layers, is_barred)) {
        const std::string& rule =
            opened.layers.empty() ? "" : snapshot.volumes[opened.layers[0]].kept_by;
        fail("{} cannot be measured: it is {}", printable(opened.name),
             rule.empty() ? explain_opened(opened, snapshot, {}) : "kept off the GPU by " + rule);
    }
    if (snapshot.volumes[opened.layers[0]].suspended) {
        fail("{} cannot be measured: it is suspended", printable(opened.name));
    }
}

class Bench {
public:
    Bench(std::size_t volumes, double seconds)
        : turn_(seconds / all_turns / static_cast<double>(volumes)),
          progress_(all_turns * static_cast<double>(volumes)) {
        module_.bypass(0);
    }

    /// Gives its layers a setting, since udev ignores them.
    void measure(const ScratchVolume& scratch, BenchReport& report) {
        for (const Device& layer : scratch.layers()) {
            module_.set({layer.sequence, major(layer.id()), minor(layer.id()),
                         GPUCRYPT_OFFLOAD_DEFAULT, 0});
        }
        measure(scratch.layers().back(), report);
    }

    void measure(const Device& device, BenchReport& report) {
        Measured measured{};
        measured.other_cpus = busy_cpus();
        Reader reader(device);
        // The module learns of a volume from its first request, and an idle GPU has slow clocks.
        reader.read(loads[0], warm_up_turns * turn_);
        progress_.advance(1 + warm_up_turns);
        describe(device, measured);
        const Traffic traffic(device);
        const auto start = Clock::now();
        double on_volume = 0;
        double below = 0;
        for (const Load& load : loads) {
            Comparison& one = measured.comparisons.emplace_back(compare(reader, load, report));
            on_volume += one.with.total().bytes + one.without.total().bytes;
            if (!report.in_memory) {
                one.disk = read_disk(reader, load);
                below += one.disk.total().bytes;
            }
            progress_.advance(disk_turns);
        }
        const std::chrono::duration<double> elapsed = Clock::now() - start;
        measured.other_mbps = traffic.beyond(on_volume, on_volume + below) / elapsed.count() / 1e6;
        if (std::ranges::all_of(measured.comparisons,
                                [](const Comparison& one) { return one.offloaded_share < 0.01; })) {
            const auto reasons = cpu_reasons(with_gpu_);
            measured.why_on_cpu = reasons.empty() ? "" : reasons[0].name;
        }
        report.volumes.push_back(measured);
    }

private:
    [[nodiscard]] double busy_cpus() const {
        const double seconds = std::max(turn_, 0.1);
        const double before = busy_cpu_seconds();
        std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
        return (busy_cpu_seconds() - before) / seconds;
    }

    /// Also finds its layers. Throws if none of them can be offloaded.
    void describe(const Device& device, Measured& measured) {
        Snapshot snapshot = require_snapshot();
        add_volumes(snapshot);
        const Opened opened = opened_among(snapshot.opened, {device}).at(0);
        measured.title = fmt::format("{}: {}", printable(opened.name), opened.describe());
        measured.encryption = opened.encryption;
        layers_.clear();
        bool possible = false;
        for (const std::size_t layer : opened.layers) {
            Volume& volume = snapshot.volumes[layer];
            volume.why_unknown.clear();  // It has had I/O now.
            layers_.push_back(volume.device);
            measured.sector_bytes = volume.sector_bytes;
            if (volume.binding) {
                measured.fallbacks.push_back(volume.binding->fallback);
            }
            possible |= can_offload(volume, snapshot);
        }
        if (!possible) {
            fail("{} cannot be measured: it is {}", printable(opened.name),
                 explain_opened(opened, snapshot, {}));
        }
    }

    /// The module's counts for all the layers together.
    [[nodiscard]] Counters counters() const {
        Transforms transforms = read_transforms();
        Counters sum;
        for (const Device& layer : layers_) {
            add_to(sum, transforms.bound[layer.number].counters);
        }
        return sum;
    }

    /// The order is AB BA AB and so on, so that a drift favours neither path.
    Comparison compare(Reader& reader, const Load& load, BenchReport& report) {
        Comparison comparison{load.name};
        const Counters before = counters();
        for (std::size_t turn = 0; turn < 2 * pairs_of_samples; ++turn) {
            const bool with_gpu = (turn + 1) % 4 < 2;
            for (const Device& layer : layers_) {
                module_.bypass(with_gpu ? 0 : layer.sequence);
            }
            (with_gpu ? comparison.with : comparison.without)
                .samples.push_back(reader.read(load, turn_));
            progress_.advance(1);
        }
        report.link = gpu_ ? gpu_link(*gpu_) : "";
        with_gpu_ = counters();
        for (auto& [name, count] : with_gpu_) {
            count = name == "cpu_bypassed" ? 0 : count - std::min(count, count_of(before, name));
        }
        const double bytes = comparison.with.total().bytes * static_cast<double>(layers_.size());
        comparison.offloaded_share =
            std::min(static_cast<double>(with_gpu_["bytes_offloaded"]) / bytes, 1.0);
        return comparison;
    }

    Path read_disk(Reader& reader, const Load& load) const {
        const Devices below = devices_in(layers_.back().folder() / "slaves");
        if (below.size() != 1) {
            return {};
        }
        Reader disk(*below.begin());
        disk.follow(reader);
        Path path{{disk.read(load, disk_turns * turn_)}};
        reader.follow(disk);
        return path;
    }

    static std::optional<std::size_t> local_gpu() {
        for (const Worker& worker : require_snapshot().workers) {
            if (worker.engine == "cuda" && !worker.gpu.empty() && worker.gpu != "host") {
                return std::stoul(worker.gpu);
            }
        }
        return std::nullopt;
    }

    ModuleDevice module_;
    double turn_;
    ProgressBar progress_;
    std::optional<std::size_t> gpu_ = local_gpu();
    std::vector<Device> layers_;
    Counters with_gpu_;  ///< Of the last comparison's turns with the GPU.
};

BenchReport describe_machine(const Snapshot& snapshot) {
    const auto worker = std::ranges::find(snapshot.workers, "serving", &Worker::state);
    if (snapshot.offload == "never" || worker == snapshot.workers.end()) {
        fail("there is nothing to compare. {} See 'gpucrypt doctor'", explain(snapshot, {}));
    }
    return {.version = snapshot.version,
            .cpu = cpu_name(),
            .cpus = std::thread::hardware_concurrency(),
            .kernel = read_text("/proc/sys/kernel/osrelease").value_or(""),
            .engine = worker->engine,
            .gpu = worker->engine == "cuda" ? worker->device : "none",
            .driver = read_text("/sys/module/nvidia/version").value_or(""),
            .emulated = worker->engine == "emulated" || is_emulated_cpu()};
}

std::vector<Cascade> ciphers_to_measure(const std::string& named, const Snapshot& snapshot) {
    const auto is_missing = [&](const Cascade& cascade) {
        return std::ranges::any_of(cascade, [&](const std::string& cipher) {
            return std::ranges::count(snapshot.left_out, "xts-" + cipher) != 0;
        });
    };
    std::vector<Cascade> all = {require_cascade(named.empty() ? "cascade" : named)};
    if (named.empty()) {
        std::ranges::transform(cipher_names, std::inserter(all, all.begin()), require_cascade);
    }
    if (std::erase_if(all, is_missing); all.empty()) {
        fail("this kernel has no module for {}", printable(named));
    }
    return all;
}

}  // namespace

int bench(const std::string& volume, const std::string& cipher, double seconds, bool json) {
    const ModuleDevice needs_root;
    const Snapshot snapshot = snapshot_with_volumes();
    std::vector<Opened> opened;
    std::vector<Cascade> ciphers;
    if (volume.empty() || names_a_cipher(volume, snapshot.volumes)) {
        ciphers = ciphers_to_measure(volume.empty() ? cipher : volume, snapshot);
    } else {
        opened = require_opened(volume, snapshot.opened, snapshot.volumes);
    }
    for (const Opened& one : opened) {
        refuse_never(one, snapshot);
    }
    BenchReport report = describe_machine(recall_workers(snapshot));
    report.in_memory = opened.empty();
    {
        Bench runner(opened.size() + ciphers.size(), seconds);
        for (const Opened& one : opened) {
            runner.measure(one.device, report);
        }
        for (const Cascade& cascade : ciphers) {
            runner.measure(ScratchVolume(cascade), report);
        }
    }
    fmt::print("{}", json ? bench_as_json(report) : bench_as_text(report));
    return exit_ok;
}

}  // namespace gpucrypt::cli
