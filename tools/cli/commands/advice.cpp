// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/commands/advice.h"

#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/devices/conversion.h"
#include "tools/cli/doctor/storage.h"
#include "tools/cli/settings/lookup.h"
#include "tools/cli/support/json.h"
#include "tools/cli/support/machine.h"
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

std::string both_gains(const Forecast& forecast) {
    return fmt::format("should gain for {}: {} in one stream, and {} in deep queues",
                       work_of(forecast), how_much(forecast.everyday_ratio),
                       how_much(ratio_of(forecast)));
}

/// One for each direction that differs.
std::vector<Forecast> forecasts_for(const Volume& volume, const Advice& advice) {
    std::vector<Forecast> found;
    std::ranges::copy_if(
        advice.forecasts, std::back_inserter(found), [&](const Forecast& forecast) {
            return (algorithm_in(volume.cipher) == algorithm_of(forecast) ||
                    volume.cipher.starts_with("capi:gpu-" + algorithm_of(forecast))) &&
                   (forecast.sector_bytes == 512) == (volume.sector_bytes < 2048);
        });
    return found;
}

Verdict judge(const std::vector<Forecast>& forecasts) {
    const auto best = std::ranges::find_if(forecasts, gains);
    return best != forecasts.end() ? Verdict{true, both_gains(*best)}
           : forecasts.empty()
               ? Verdict{false, "no gain, since gpucrypt does not offload its cipher"}
               : Verdict{false, "no gain, since the CPU is as fast or faster"};
}

Verdict judge(const Volume& volume, const Advice& advice) {
    if (!advice.obstacle.empty()) {
        return {false, "no gain, since no GPU can be used"};
    }
    if (volume.cipher.empty()) {
        return {std::nullopt, "run this as root to see its cipher"};
    }
    Volume converted = volume;
    converted.cipher = xts_alternative(volume);
    if (const Verdict better = judge(forecasts_for(converted, advice)); better.gains == true) {
        return {false,
                fmt::format("no gain as it is, but as {} it {}. {}", converted.cipher, better.text,
                            volume.header ? how_to_convert(volume) : "See 'gpucrypt doctor'.")};
    }
    const std::string obstacle = why_unforeseeable(volume);
    return obstacle.empty() ? judge(forecasts_for(volume, advice))
                            : Verdict{false, "no gain, since " + obstacle};
}

Verdict judge(const std::vector<Volume>& layers, const Advice& advice) {
    std::vector<Forecast> forecasts;
    for (const Volume& layer : layers) {
        const auto own = forecasts_for(layer, advice);
        if (layers.size() == 1 || own.empty() || !why_unforeseeable(layer).empty()) {
            return judge(layer, advice);
        }
        forecasts.push_back(own[0]);
    }
    return judge({forecast_for_cascade(forecasts, advice.threads)});
}

Verdict judge(const Opened& opened, const Advice& advice) {
    std::vector<Volume> layers;
    for (const std::size_t layer : opened.layers) {
        layers.push_back(advice.volumes[layer]);
    }
    return layers.empty() ? Verdict{false, "no gain, since " + opened.why_fuse}
                          : judge(layers, advice);
}

/// With VeraCrypt's sectors.
Verdict judge(const Cascade& cascade, const Advice& advice) {
    std::vector<Volume> layers;
    for (const std::string& cipher : cascade) {
        layers.push_back({"", cipher + "-xts-plain64"});
    }
    return judge(layers, advice);
}

std::string tabulate(const std::vector<Forecast>& forecasts) {
    constexpr auto row = "  {:<12} {:<17} {:>12}  {:<16} {}\n";
    std::string text =
        "\nEstimated speed over the CPU's, for one stream on an NVMe disk, and for deep queues\n"
        "on disks that keep up\n";
    text += fmt::format(row, "cipher", "work", "sector bytes", "one stream", "deep queues");
    for (const Forecast& forecast : forecasts) {
        text += fmt::format(row, algorithm_of(forecast), work_of(forecast), forecast.sector_bytes,
                            how_much(forecast.everyday_ratio), how_much(ratio_of(forecast)));
    }
    return text + "A program that waits for each small request gains nothing with any cipher.\n";
}

}  // namespace

std::string advice_as_text(const Advice& advice) {
    std::string text =
        fmt::format("CPU: {}, with {} threads at work\n", advice.cpu, advice.threads);
    if (!advice.obstacle.empty()) {
        text += fmt::format("Nothing will gain here: {}.\n", advice.obstacle);
    } else {
        text += fmt::format(
            "GPU: {}{}\n", advice.engine.device,
            advice.engine.name == "cuda" ? "" : " (EMULATED: this says nothing of a GPU)");
        text += advice.one_volume || !advice.cascade.empty() ? "" : tabulate(advice.forecasts);
    }
    if (!advice.cascade.empty()) {
        return text + fmt::format("\n{}, with 512-byte sectors: {}\n",
                                  name_of_cascade(advice.cascade),
                                  judge(advice.cascade, advice).text);
    }
    text += advice.opened.empty() ? "\nNo dm-crypt volume is open.\n" : "\nVolumes\n";
    for (const Opened& opened : advice.opened) {
        text += fmt::format("  {}: {}\n    {}\n", printable(opened.name), opened.describe(),
                            judge(opened, advice).text);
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
                   {"volumes", json::array()},
                   {"opened", json::array()}};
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
    const auto entry = [](const std::string& name, const Verdict& verdict) {
        return json{{"name", name},
                    {"gains", verdict.gains ? json(*verdict.gains) : json()},
                    {"verdict", verdict.text}};
    };
    for (const Opened& opened : advice.opened) {
        object["opened"].push_back(entry(opened.name, judge(opened, advice)));
        for (const std::size_t layer : opened.layers) {
            object["volumes"].push_back(
                entry(advice.volumes[layer].name, judge(advice.volumes[layer], advice)));
        }
    }
    if (!advice.cascade.empty()) {
        object["cipher"] = entry(name_of_cascade(advice.cascade), judge(advice.cascade, advice));
    }
    return json_text(object) + "\n";
}

int advise(const std::string& volume, const std::string& cipher, const EngineOptions& options,
           bool json, unsigned threads, double seconds) {
    Advice advice{cpu_name(), threads != 0 ? threads : default_threads()};
    advice.volumes = list_volumes();
    if (!cipher.empty() || names_a_cipher(volume, advice.volumes)) {
        advice.cascade = require_cascade(cipher.empty() ? volume : cipher);
    } else {
        advice.opened = group_volumes(advice.volumes);
        advice.one_volume = !volume.empty();
    }
    if (advice.one_volume) {
        advice.opened = require_opened(volume, advice.opened, advice.volumes);
    }
    for (Volume& one : advice.volumes) {
        if (std::vector<Header> headers; !xts_alternative(one).empty()) {
            match_header(one, headers);
        }
    }
    if (const std::string limit = platform_limit(); !limit.empty()) {
        log_line(limit);
    }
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
