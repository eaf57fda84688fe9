// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The forms for programs. Later releases may add to them, but not rename or remove.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/explanation.h"
#include "tools/cli/status.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Worker, id, state, pid, engine, device, numa_node, rings,
                                   ring_depth, key_slots, requests, algorithms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Driver, name, algorithm, priority, selftest, wins, best_other,
                                   transforms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, op, bytes, cipher_ns, copies_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, version, protocol, offload, timeout_ms, verify_every,
                                   serving, standby, last_end, erasure_unconfirmed, quarantine,
                                   workers, drivers, left_out, costs, counters)

namespace {

class Metrics {
public:
    void declare(std::string_view name, std::string_view help) {
        name_ = fmt::format("gpucrypt_{}", name);
        text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                             name.ends_with("_total") ? "counter" : "gauge");
    }

    void add(u64 value, std::initializer_list<std::pair<const char*, std::string>> labels = {}) {
        std::vector<std::string> pairs;
        for (const auto& [label, content] : labels) {
            // For printable text, JSON's escapes are Prometheus's.
            pairs.push_back(fmt::format("{}={}", label, nlohmann::json(content).dump()));
        }
        const std::string set = pairs.empty() ? "" : fmt::format("{{{}}}", fmt::join(pairs, ","));
        text_ += fmt::format("{}{} {}\n", name_, set, value);
    }

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string name_;
    std::string text_;
};

void add_counters(Metrics& metrics, Counters counters) {
    metrics.declare("requests_total", "Requests, by the path that served them.");
    for (const char* path : {"offloaded", "cpu", "replayed"}) {
        metrics.add(counters[path], {{"path", path}});
        counters.erase(path);
    }
    const auto add_family = [&](std::string_view prefix, const char* label) {
        std::erase_if(counters, [&](const auto& counter) {
            const bool member = counter.first.starts_with(prefix);
            if (member) {
                metrics.add(counter.second, {{label, counter.first.substr(prefix.size())}});
            }
            return member;
        });
    };
    metrics.declare("bytes_total", "Bytes, by the path that served them.");
    add_family("bytes_", "path");
    metrics.declare("cpu_requests_total", "Requests that stayed on the CPU, by reason.");
    add_family("cpu_", "reason");
    for (const auto& [name, count] : counters) {
        metrics.declare(name + "_total", "The module's counter of that name.");
        metrics.add(count);
    }
}

}  // namespace

std::string status_as_json(const Snapshot& snapshot) {
    nlohmann::json object = snapshot;
    object["explanation"] = explain(snapshot);
    return object.dump(2) + "\n";
}

std::string status_as_prometheus(const Snapshot& snapshot) {
    Metrics metrics;
    metrics.declare("info", "The module's version and policy.");
    metrics.add(1, {{"version", snapshot.version}, {"offload", snapshot.offload}});
    metrics.declare("workers_serving", "Workers that take requests.");
    metrics.add(snapshot.serving);
    metrics.declare("workers_standby", "Workers that have released their GPU for want of gain.");
    metrics.add(snapshot.standby);
    metrics.declare("quarantine", "1 after a wrong result, until it is cleared.");
    metrics.add(snapshot.quarantine ? 1 : 0);
    metrics.declare("erasure_unconfirmed", "Workers that ended with keys still on their GPU.");
    metrics.add(snapshot.erasure_unconfirmed);
    metrics.declare("driver_wins", "1 if the driver is chosen by priority.");
    for (const Driver& driver : snapshot.drivers) {
        metrics.add(driver.wins ? 1 : 0, {{"driver", driver.name}});
    }
    metrics.declare("worker_requests_total", "Results from each worker.");
    for (const Worker& worker : snapshot.workers) {
        metrics.add(worker.requests, {{"id", std::to_string(worker.id)},
                                      {"engine", worker.engine},
                                      {"device", worker.device}});
    }
    add_counters(metrics, snapshot.counters);
    return metrics.text();
}

}  // namespace gpucrypt::cli
