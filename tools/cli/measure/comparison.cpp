// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/measure/comparison.h"

#include <cmath>

namespace gpucrypt::cli {

Sample Path::total() const {
    Sample sum;
    for (const Sample& sample : samples) {
        sum = {sum.bytes + sample.bytes, sum.seconds + sample.seconds,
               sum.cpu_seconds + sample.cpu_seconds};
    }
    return sum;
}

// A paired t-test on the logarithms of the ratios, at the level of 5%.
bool Comparison::is_within_noise() const {
    static_assert(pairs_of_samples == 8);
    constexpr double t_for_eight = 2.365;
    constexpr double least_difference = 0.03;
    const auto count = static_cast<double>(with.samples.size());
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < with.samples.size(); ++i) {
        const double ratio =
            std::log(Path{{with.samples[i]}}.mbps() / Path{{without.samples[i]}}.mbps());
        sum += ratio;
        squares += ratio * ratio;
    }
    const double variance = std::max(squares - sum * sum / count, 0.0) / (count - 1);
    return std::abs(sum / count) <
           std::max(t_for_eight * std::sqrt(variance / count), least_difference);
}

bool Comparison::is_disk_bound() const {
    return !disk.samples.empty() && std::max(with.mbps(), without.mbps()) > 0.85 * disk.mbps();
}

}  // namespace gpucrypt::cli
