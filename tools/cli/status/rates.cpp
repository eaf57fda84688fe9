// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/rates.h"

#include <fmt/format.h>

#include "crypto_provider/offload/policy.h"

namespace gpucrypt::cli {
namespace {

bool belongs_to(const std::string& op, const std::string& algorithm) {
    for (u32 number = 0; number < GPUCRYPT_OP_COUNT; ++number) {
        for (u32 own = 0; op == gpucrypt_op_name(number) && own < GPUCRYPT_ALGORITHM_COUNT; ++own) {
            if (gpucrypt_op_row(number)->algorithm_bit == GPUCRYPT_ALGORITHM_BIT(own)) {
                return algorithm == gpucrypt_algorithm_name(own);
            }
        }
    }
    return false;
}

/// The mean of both directions. It is negative where offloading costs the CPU more.
double saved_ns_per_byte(const Volume& volume, const Snapshot& snapshot) {
    double sum = 0;
    int count = 0;
    for (const Cost& cost : snapshot.costs) {
        if ((cost.bytes == 512) == (volume.sector_bytes < 2048) &&
            belongs_to(cost.op, volume.binding->algorithm)) {
            sum += (static_cast<double>(cost.cipher_ns) -
                    static_cast<double>(GPUCRYPT_COPIES_IN_USE * cost.copies_ns)) /
                   static_cast<double>(cost.bytes);
            ++count;
        }
    }
    return count == 0 ? 0 : sum / count;
}

double amount(const Counters& counters, const char* name) {
    return static_cast<double>(count_of(counters, name));
}

}  // namespace

Counters counters_of(const Opened& opened, const Snapshot& snapshot) {
    Counters sum;
    for (const std::size_t layer : opened.layers) {
        if (const auto& binding = snapshot.volumes[layer].binding) {
            add_to(sum, binding->counters);
        }
    }
    return sum;
}

std::optional<double> offloaded_share(const Counters& counters) {
    const double all = amount(counters, "bytes_offloaded") + amount(counters, "bytes_cpu");
    return all == 0 ? std::nullopt : std::optional(amount(counters, "bytes_offloaded") / all);
}

std::string as_percent(std::optional<double> share) {
    return share ? fmt::format("{:.0f}%", 100 * *share) : "-";
}

VolumeRates rates_of(const Opened& opened, const Snapshot& change, double seconds) {
    VolumeRates rates;
    rates.read_mbps = amount(opened.io, "bytes_read") / seconds / 1e6;
    rates.write_mbps = amount(opened.io, "bytes_written") / seconds / 1e6;
    rates.offloaded_share = offloaded_share(counters_of(opened, change));
    if (const double requests = amount(opened.io, "requests"); requests != 0) {
        rates.latency_ms = amount(opened.io, "request_ms") / requests;
    }
    rates.in_flight = opened.in_flight;
    for (const std::size_t layer : opened.layers) {
        const Volume& volume = change.volumes[layer];
        const double bytes =
            volume.binding ? amount(volume.binding->counters, "bytes_offloaded") : 0;
        rates.saved_cpus +=
            bytes == 0 ? 0 : bytes * saved_ns_per_byte(volume, change) / seconds / 1e9;
    }
    return rates;
}

}  // namespace gpucrypt::cli
