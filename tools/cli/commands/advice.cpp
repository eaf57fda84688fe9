// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/commands/advice.h"

#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/support/json.h"
#include "tools/cli/support/platform.h"

namespace gpucrypt::cli {
namespace {

/// A smaller gain is within the estimate's error.
constexpr double least_gain = 1.25;

double ratio_of(const Forecast& forecast) { return forecast.offloaded_gbps / forecast.stock_gbps; }

bool gains(const Forecast& forecast) {
    return std::max(forecast.everyday_ratio, ratio_of(forecast)) >= least_gain;
}

std::string algorithm_of(const Forecast& forecast) {
    return fmt::format("{}-{}", is_xts(forecast.operation.op) ? "xts" : "cbc",
                       name_of(forecast.operation.cipher));
}

/// XTS costs the same in both directions.
std::string work_of(const Forecast& forecast) {
    const Op op = forecast.operation.op;
    return is_xts(op) ? "reads and writes" : decrypts(op) ? "reads" : "writes";
}

std::string how_much(double ratio) {
    return ratio < least_gain ? "no gain"
                              : fmt::format("about {:.{}f} times", ratio, ratio < 3 ? 1 : 0);
}

struct Verdict {
    std::optional<bool> gains;
    std::string text;
};

Verdict judge(const Volume& volume, const Advice& advice) {
    if (!advice.obstacle.empty()) {
        return {false, "no gain, since no GPU can be used"};
    }
    if (volume.cipher.empty()) {
        return {std::nullopt, "run this as root to see its cipher"};
    }
    if (const std::string obstacle = why_unforeseeable(volume); !obstacle.empty()) {
        return {false, "no gain, since " + obstacle};
    }
    constexpr std::string_view by_name = "capi:gpu-";
    const std::string algorithm = algorithm_in(volume.cipher);
    Verdict verdict{false, "no gain, since gpucrypt does not offload its cipher"};
    for (const Forecast& forecast : advice.forecasts) {
        const bool matches =
            algorithm == algorithm_of(forecast) ||
            volume.cipher.starts_with(std::string(by_name) + algorithm_of(forecast));
        if (!matches || (forecast.sector_bytes == 512) != (volume.sector_bytes < 2048)) {
            continue;
        }
        if (gains(forecast)) {
            verdict = {true,
                       fmt::format("should gain for {}: {} in one stream, and {} in deep queues",
                                   work_of(forecast), how_much(forecast.everyday_ratio),
                                   how_much(ratio_of(forecast)))};
        } else if (verdict.gains == false) {
            verdict.text = "no gain, since the CPU is as fast or faster";
        }
    }
    return verdict;
}

std::string cpu_name() {
    for (const std::string& line : split(read_text("/proc/cpuinfo").value_or(""), '\n')) {
        if (line.starts_with("model name")) {
            return line.substr(line.find(':') + 2);
        }
    }
    return "unknown";
}

}  // namespace

std::string advice_as_text(const Advice& advice) {
    std::string text =
        fmt::format("CPU: {}, with {} threads at work\n", advice.cpu, advice.threads);
    if (!advice.obstacle.empty()) {
        text += fmt::format("Nothing will gain here: {}.\n", advice.obstacle);
    } else {
        constexpr auto row = "  {:<12} {:<17} {:>6}  {:<16} {}\n";
        text += fmt::format(
            "GPU: {}{}\n\n", advice.engine.device,
            advice.engine.name == "cuda" ? "" : " (EMULATED: this says nothing of a GPU)");
        text +=
            "Estimated speed over the CPU's, for one stream on an NVMe disk, and for deep queues\n"
            "on disks that keep up\n";
        text += fmt::format(row, "cipher", "work", "sector", "one stream", "deep queues");
        for (const Forecast& forecast : advice.forecasts) {
            text +=
                fmt::format(row, algorithm_of(forecast), work_of(forecast), forecast.sector_bytes,
                            how_much(forecast.everyday_ratio), how_much(ratio_of(forecast)));
        }
        text += "A program that waits for each small request gains nothing with any cipher.\n";
    }
    text += advice.volumes.empty() ? "\nNo dm-crypt volume is open.\n" : "\nVolumes\n";
    for (const Volume& volume : advice.volumes) {
        text += fmt::format("  {}: {}\n", printable(volume.name), judge(volume, advice).text);
    }
    return text;
}

std::string advice_as_json(const Advice& advice) {
    using nlohmann::json;
    json object = {{"cpu", advice.cpu},
                   {"threads", advice.threads},
                   {"engine", advice.engine.name},
                   {"device", advice.engine.device},
                   {"obstacle", advice.obstacle},
                   {"ciphers", json::array()},
                   {"volumes", json::array()}};
    for (const Forecast& forecast : advice.forecasts) {
        object["ciphers"].push_back({{"algorithm", algorithm_of(forecast)},
                                     {"work", work_of(forecast)},
                                     {"sector_bytes", forecast.sector_bytes},
                                     {"stock_gbps", forecast.stock_gbps},
                                     {"offloaded_gbps", forecast.offloaded_gbps},
                                     {"ratio", ratio_of(forecast)},
                                     {"everyday_ratio", forecast.everyday_ratio},
                                     {"gains", gains(forecast)}});
    }
    for (const Volume& volume : advice.volumes) {
        const Verdict verdict = judge(volume, advice);
        object["volumes"].push_back({{"name", volume.name},
                                     {"gains", verdict.gains ? json(*verdict.gains) : json()},
                                     {"verdict", verdict.text}});
    }
    return json_text(object) + "\n";
}

int advise(const EngineOptions& options, bool json, unsigned threads, double seconds) {
    Advice advice{cpu_name(), threads != 0 ? threads : default_threads()};
    if (const std::string limit = platform_limit(); !limit.empty()) {
        log_line(limit);
    }
    advice.volumes = list_volumes();
    advice.obstacle = options.name == "cuda" ? cuda_obstacle(options.gpu) : "";
    if (advice.obstacle.empty()) {
        log("measuring the CPU and the GPU, for a few seconds");
        const auto engine = make_engine(options);
        advice.engine = engine->info();
        advice.forecasts = forecast(*engine, advice.threads, seconds);
    }
    fmt::print("{}", json ? advice_as_json(advice) : advice_as_text(advice));
    return exit_ok;
}

}  // namespace gpucrypt::cli
