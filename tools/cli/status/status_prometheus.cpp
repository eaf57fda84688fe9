// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Later releases may add metrics and labels, but not rename or remove any.
#include <fmt/ranges.h>

#include "crypto_provider/uapi/gpucrypt.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/status/explanation.h"
#include "tools/cli/status/status.h"
#include "tools/cli/support/json.h"

namespace gpucrypt::cli {
namespace {

using Labels = std::vector<std::pair<const char*, std::string>>;

std::string help_for(const std::string& counter) {
    static const std::map<std::string, std::string> texts = {
        {"attachments", "Times that a worker began to serve."},
        {"from_softirq", "Requests that were made in a software interrupt."},
        {"key_loads", "Keys that were given to a worker."},
        {"mismatches", "Results that failed a checksum, or differed from the CPU's."},
        {"resets", "Times that a worker replaced its GPU context, to erase keys."},
        {"timeouts", "Times that a worker was dropped for taking longer than timeout_ms."},
        {"verified", "Sampled results that equalled the CPU's."},
        {"wakeups", "Times that a sleeping worker was woken."}};
    return texts.contains(counter) ? texts.at(counter) : "A counter of a newer module's.";
}

class Metrics {
public:
    void declare(std::string_view name, std::string_view help) {
        name_ = fmt::format("gpucrypt_{}", name);
        text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help,
                             name.ends_with("_total") ? "counter" : "gauge");
    }

    void add(auto value, const Labels& labels = {}) {
        std::vector<std::string> pairs;
        for (const auto& [label, content] : labels) {
            // For printable text, JSON's escapes are Prometheus's.
            pairs.push_back(fmt::format("{}={}", label, json_text(printable(content))));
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
        metrics.declare(name + "_total", help_for(name));
        metrics.add(count);
    }
}

void add_state(Metrics& metrics, const Snapshot& snapshot) {
    metrics.declare("info", "The module's version, and its offload parameter.");
    metrics.add(1, {{"version", snapshot.version}, {"offload", snapshot.offload}});
    metrics.declare("workers_serving", "Workers that take requests.");
    metrics.add(snapshot.serving);
    metrics.declare("workers_standby", "Workers that have released their GPU.");
    metrics.add(snapshot.standby);
    metrics.declare("paused", "1 during a 'gpucrypt pause'.");
    metrics.add(snapshot.paused ? 1 : 0);
    metrics.declare("quarantine", "1 after a wrong result, until it is cleared.");
    metrics.add(snapshot.quarantine ? 1 : 0);
    metrics.declare("faulty_gpu", "1 for each GPU in quarantine.");
    for (const FaultyGpu& gpu : snapshot.faulty_gpus) {
        metrics.add(1, {{"uuid", gpu.uuid},
                        {"check", gpu.check},
                        {"volume", gpu.volume},
                        {"may_have_escaped", gpu.may_have_escaped() ? "true" : "false"}});
    }
    metrics.declare("erasure_unconfirmed", "Workers that ended with keys still on their GPU.");
    metrics.add(snapshot.erasure_unconfirmed);
    metrics.declare("driver_wins", "1 if the driver is chosen by priority.");
    for (const Driver& driver : snapshot.drivers) {
        metrics.add(driver.wins ? 1 : 0, {{"driver", driver.name}});
    }
    metrics.declare("last_end", "1 for the reason that the last worker's attachment ended.");
    for (u32 end = 0; end < GPUCRYPT_END_COUNT; ++end) {
        const std::string reason = gpucrypt_end_name(end);
        metrics.add(reason == snapshot.last_end ? 1 : 0, {{"reason", reason}});
    }
}

void add_workers(Metrics& metrics, const std::vector<Worker>& workers) {
    std::map<std::array<std::string, 3>, u64> by_gpu;
    metrics.declare("worker_requests_total", "Results from each attachment, which has its own id.");
    for (const Worker& worker : workers) {
        metrics.add(worker.requests, {{"id", std::to_string(worker.id)},
                                      {"engine", worker.engine},
                                      {"device", worker.device}});
        by_gpu[{worker.gpu, worker.engine, worker.device}] += worker.requests;
    }
    metrics.declare("gpu_requests_total",
                    "Results from each GPU, whose labels outlast its worker.");
    for (const auto& [labels, requests] : by_gpu) {
        metrics.add(requests, {{"gpu", labels[0]}, {"engine", labels[1]}, {"device", labels[2]}});
    }
}

void add_volumes(Metrics& metrics, const Snapshot& snapshot) {
    const auto family = [&](const char* name, const char* help, const auto& add_one) {
        metrics.declare(name, help);
        for (const Volume& volume : snapshot.volumes) {
            add_one(volume, [&](auto value, Labels labels = {}) {
                labels.emplace(labels.begin(), "volume", volume.name);
                metrics.add(value, labels);
            });
        }
    };
    family("volume_info", "Each dm-crypt volume's cipher, driver and offload setting.",
           [&](const Volume& volume, auto add) {
               add(1, {{"cipher", volume.ciphers()},
                       {"sector_bytes", std::to_string(volume.sector_bytes)},
                       {"driver", driver_of(volume, snapshot)},
                       {"offload", offload_of(volume, snapshot)}});
           });
    family("volume_bytes_total",
           "Bytes of a volume that uses gpucrypt, by the path that served them.",
           [](const Volume& volume, auto add) {
               for (const std::string path : {"offloaded", "cpu"}) {
                   if (volume.binding) {
                       add(count_of(volume.binding->counters, "bytes_" + path), {{"path", path}});
                   }
               }
           });
    family("volume_io_bytes_total", "Bytes read from and written to a volume.",
           [](const Volume& volume, auto add) {
               add(count_of(volume.io, "bytes_read"), {{"direction", "read"}});
               add(count_of(volume.io, "bytes_written"), {{"direction", "write"}});
           });
    family("volume_io_requests_total", "Reads and writes that a volume has finished.",
           [](const Volume& volume, auto add) { add(count_of(volume.io, "requests")); });
    family("volume_io_seconds_total", "The time that those reads and writes took, added up.",
           [](const Volume& volume, auto add) {
               add(static_cast<double>(count_of(volume.io, "request_ms")) / 1e3);
           });
    family("volume_io_in_flight", "Reads and writes that a volume has not finished.",
           [](const Volume& volume, auto add) { add(volume.in_flight); });
}

void add_services(Metrics& metrics, const std::vector<Service>& services) {
    const auto labels = [](const Service& service) -> Labels {
        return {{"service", service.name}, {"version", std::to_string(service.version)}};
    };
    metrics.declare("service_workers", "Workers that are attached for a named service.");
    for (const Service& service : services) {
        metrics.add(service.workers, labels(service));
    }
    metrics.declare("service_quarantine", "1 after a wrong result of a third party's service.");
    for (const Service& service : services) {
        metrics.add(service.quarantine ? 1 : 0, labels(service));
    }
    metrics.declare("service_requests_total", "A service's calls, by the path that served them.");
    for (const Service& service : services) {
        for (const char* path : {"offloaded", "cpu", "replayed"}) {
            Labels all = labels(service);
            all.emplace_back("path", path);
            metrics.add(count_of(service.counters, path), all);
        }
    }
}

}  // namespace

std::string status_as_prometheus(const std::optional<Snapshot>& snapshot) {
    Metrics metrics;
    metrics.declare("up", "1 if the module is loaded.");
    metrics.add(snapshot ? 1 : 0);
    if (snapshot) {
        add_state(metrics, *snapshot);
        add_workers(metrics, snapshot->workers);
        add_counters(metrics, snapshot->counters);
        add_volumes(metrics, *snapshot);
        add_services(metrics, snapshot->services);
    }
    return metrics.text();
}

}  // namespace gpucrypt::cli
