// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/snapshot.h"

#include <algorithm>
#include <sstream>

#include "gpu_worker/arena/operation.h"
#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/status/processes.h"

namespace gpucrypt::cli {
namespace {

template <class Number = u64>
Number to_number(const std::string& text) {
    Number number = 0;
    std::istringstream(text) >> number;
    return number;
}

/// Removes a field, so that what is left of the row is its counters.
std::string take(Fields& row, const char* name) {
    auto field = row.extract(name);
    return field ? std::move(field.mapped()) : "";
}

std::string read_costs(const std::filesystem::path& device) {
    std::string rows;
    for (u32 op = 0; op < GPUCRYPT_OP_COUNT; ++op) {
        const std::string own =
            read_text(device / "costs_by_op" / gpucrypt_op_name(op)).value_or("");
        rows += own.empty() ? "" : own + "\n";
    }
    return rows;
}

std::vector<Fields> parse_algorithms(const std::string& text) {
    std::vector<Fields> algorithms;
    for (const std::string& line : split(text, '\n')) {
        const std::string name = line.substr(0, line.find(' '));
        const std::size_t colon = line.find(": ");
        if (name == "name") {
            algorithms.emplace_back();
        }
        if (!algorithms.empty() && colon != std::string::npos) {
            algorithms.back()[name] = line.substr(colon + 2);
        }
    }
    return algorithms;
}

std::vector<Driver> drivers_in(std::vector<Fields>& algorithms) {
    std::vector<Driver> drivers;
    for (Fields& own : algorithms) {
        if (own["module"] != "gpucrypt" || own["type"] != "skcipher" ||
            !own["driver"].starts_with("gpu-")) {
            continue;
        }
        Driver driver;
        driver.name = own["driver"];
        driver.algorithm = own["name"];
        driver.priority = to_number<int>(own["priority"]);
        driver.selftest = own["selftest"];
        driver.transforms = std::max<u64>(to_number(own["refcnt"]), 1) - 1;
        int best = -1;
        for (Fields& other : algorithms) {
            const int priority = to_number<int>(other["priority"]);
            if (other["module"] == "gpucrypt" &&
                other["driver"] == fmt::format("essiv({},sha256)", driver.name)) {
                driver.transforms += std::max<u64>(to_number(other["refcnt"]), 1) - 1;
            }
            if (other["type"] == "larval" && other["driver"] == driver.name) {
                driver.selftest = "running";
            }
            if (other["name"] == driver.algorithm && other["driver"] != driver.name &&
                other["selftest"] == "passed" && other["internal"] != "yes" && priority > best) {
                best = priority;
                driver.best_other = other["driver"];
            }
        }
        driver.wins = driver.selftest == "passed" && driver.priority > best;
        drivers.insert(drivers.begin(), driver);
    }
    return drivers;
}

/// Each of our transforms holds one of the best rival's, to fall back on.
void find_drivers_in_use(std::vector<Fields>& algorithms, Snapshot& snapshot) {
    for (Fields& row : algorithms) {
        const auto ours = std::ranges::find(snapshot.drivers, row["driver"], &Driver::best_other);
        const u64 fallbacks = ours != snapshot.drivers.end() ? ours->transforms : 0;
        // ESSIV and authenc, whose names have a comma, only wrap the driver that does the work.
        const std::string algorithm = algorithm_in("capi:" + row["name"]);
        if (!algorithm.empty() && row["name"].find(',') == std::string::npos &&
            row["module"] != "gpucrypt" && to_number(row["refcnt"]) > 1 + fallbacks) {
            snapshot.drivers_in_use[algorithm].insert(row["driver"]);
        }
    }
}

std::vector<std::string> algorithms_in(const std::string& offer) {
    const u64 bits = std::strtoull(offer.c_str(), nullptr, 16);
    std::vector<std::string> names;
    for (u32 algorithm = 0; algorithm < GPUCRYPT_ALGORITHM_COUNT; ++algorithm) {
        if ((bits & GPUCRYPT_ALGORITHM_BIT(algorithm)) != 0) {
            names.emplace_back(gpucrypt_algorithm_name(algorithm));
        }
    }
    return names;
}

std::vector<Service> services_in(const std::string& table) {
    std::vector<Service> services;
    for (Fields& row : parse_table(table)) {
        Service service{take(row, "service"), to_number(take(row, "version")),
                        to_number(take(row, "callers")), to_number(take(row, "workers")),
                        take(row, "quarantine") == "1"};
        for (const auto& [name, value] : row) {
            service.counters[name] = to_number(value);
        }
        services.push_back(service);
    }
    return services;
}

std::vector<std::string> algorithms_left_out(const std::vector<Driver>& drivers) {
    std::vector<std::string> names;
    for (const CipherId cipher : other_ciphers) {
        const std::string name = fmt::format("xts-{}", name_of(cipher));
        if (std::ranges::count(drivers, "gpu-" + name, &Driver::name) == 0) {
            names.push_back(name);
        }
    }
    return names;
}

/// A count that fell belongs to a module that was loaded again, or a volume that was opened again.
u64 growth(u64 before, u64 after) { return after >= before ? after - before : after; }

void subtract(Counters& counters, const Counters& before) {
    for (auto& [name, count] : counters) {
        count = growth(count_of(before, name), count);
    }
}

/// Calls `take_off` with each of `after` that has a device in `before`, and with that one.
template <class Item, class TakeOff>
void subtract_earlier(std::vector<Item>& after, const std::vector<Item>& before,
                      const TakeOff& take_off) {
    std::map<Device, const Item*> earlier;
    for (const Item& item : before) {
        earlier[item.device] = &item;
    }
    for (Item& item : after) {
        if (const auto found = earlier.find(item.device); found != earlier.end()) {
            take_off(item, *found->second);
        }
    }
}

}  // namespace

Snapshot change_between(const Snapshot& before, Snapshot after) {
    subtract(after.counters, before.counters);
    for (Worker& worker : after.workers) {
        const auto earlier = std::ranges::find(before.workers, worker.id, &Worker::id);
        worker.requests =
            growth(earlier != before.workers.end() ? earlier->requests : 0, worker.requests);
    }
    for (Service& service : after.services) {
        for (const Service& earlier : before.services) {
            if (earlier.name == service.name && earlier.version == service.version) {
                subtract(service.counters, earlier.counters);
            }
        }
    }
    subtract_earlier(after.volumes, before.volumes, [](Volume& volume, const Volume& earlier) {
        subtract(volume.io, earlier.io);
        if (volume.binding && earlier.binding) {
            subtract(volume.binding->counters, earlier.binding->counters);
        }
    });
    subtract_earlier(after.opened, before.opened, [](Opened& opened, const Opened& earlier) {
        subtract(opened.io, earlier.io);
    });
    return after;
}

Transforms read_transforms(const std::filesystem::path& root) {
    const auto table = read_text(root / "proc/driver/gpucrypt");
    Transforms transforms;
    for (Fields& row : parse_table(table.value_or(""))) {
        if (row.contains("unnamed")) {
            transforms.unbound[row["algorithm"]] = {to_number(row["unused"]),
                                                    to_number(row["unrecognised"])};
            continue;
        }
        if (row.contains("setting")) {
            transforms.settings[to_number(row["diskseq"])] = row["setting"];
            continue;
        }
        Binding& binding = transforms.bound[take(row, "volume")];
        row.erase("transform");
        binding.algorithm = take(row, "algorithm");
        // During a refresh the old transform is still there. The new one is last.
        binding.offload = take(row, "offload");
        binding.fallback = take(row, "fallback");
        for (const auto& [name, value] : row) {
            binding.counters[name] += to_number(value);
        }
    }
    return transforms;
}

std::optional<Snapshot> read_snapshot(const std::filesystem::path& root) {
    const auto device = root / "sys/class/misc/gpucrypt";
    const auto module = root / "sys/module/gpucrypt";
    const auto text = [](const std::filesystem::path& path) {
        return read_text(path).value_or("");
    };
    if (!read_text(device / "protocol")) {
        return std::nullopt;
    }
    Snapshot snapshot;
    snapshot.version = text(module / "version");
    snapshot.offload = text(module / "parameters/offload");
    snapshot.timeout_ms = to_number(text(module / "parameters/timeout_ms"));
    snapshot.verify_every = to_number(text(module / "parameters/verify_every"));
    snapshot.protocol = to_number(text(device / "protocol"));
    snapshot.standby = to_number(text(device / "standby"));
    snapshot.paused = text(device / "paused") == "1";
    snapshot.last_end = text(device / "last_end");
    snapshot.erasure_unconfirmed = to_number(text(device / "erasure_unconfirmed"));
    snapshot.faulty_gpus = faulty_gpus(root);
    snapshot.quarantine = text(device / "quarantine") == "1" || !snapshot.faulty_gpus.empty();
    for (Fields& row : parse_table(text(device / "workers"))) {
        snapshot.workers.push_back(
            {to_number(row["id"]), row["state"], to_number<int>(row["pid"]), row["engine"],
             row["device"], to_number<int>(row["numa_node"]), to_number(row["rings"]),
             to_number(row["ring_depth"]), to_number(row["key_slots"]), to_number(row["requests"]),
             algorithms_in(row["offer"]), gpu_of_worker(to_number<int>(row["pid"])),
             row["resetting"] == "1"});
        snapshot.serving += row["state"] == "serving" ? 1 : 0;
    }
    for (Fields& row : parse_table(read_costs(device))) {
        snapshot.costs.push_back({row["op"], to_number(row["bytes"]), to_number(row["cipher_ns"]),
                                  to_number(row["copies_ns"])});
    }
    for (const auto& file : list_folder(device / "stats")) {
        snapshot.counters[file.filename()] = to_number(text(file));
    }
    snapshot.hold = text(device / "hold") == "1";
    if (const auto age = read_text(device / "since_timeout"); age && age != "never") {
        snapshot.since_timeout = to_number(*age);
    }
    snapshot.transforms = read_transforms(root);
    snapshot.services = services_in(text(root / "proc/driver/gpucrypt-services"));
    auto algorithms = parse_algorithms(text(root / "proc/crypto"));
    snapshot.drivers = drivers_in(algorithms);
    find_drivers_in_use(algorithms, snapshot);
    snapshot.left_out = algorithms_left_out(snapshot.drivers);
    return snapshot;
}

Snapshot require_snapshot() {
    auto snapshot = read_snapshot();
    if (!snapshot) {
        fail("the gpucrypt module is not loaded: run 'modprobe gpucrypt'");
    }
    return std::move(*snapshot);
}

}  // namespace gpucrypt::cli
