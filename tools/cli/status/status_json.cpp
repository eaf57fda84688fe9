// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Later releases may add keys, but not rename or remove any.
#include "tools/cli/status/explanation.h"
#include "tools/cli/status/status.h"
#include "tools/cli/support/json.h"

namespace gpucrypt::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Worker, id, state, pid, engine, device, numa_node, rings,
                                   ring_depth, key_slots, requests, algorithms, gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Driver, name, algorithm, priority, selftest, wins, best_other,
                                   transforms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, op, bytes, cipher_ns, copies_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Service, name, version, callers, workers, quarantine, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, version, protocol, offload, timeout_ms, verify_every,
                                   serving, standby, last_end, erasure_unconfirmed, quarantine,
                                   workers, drivers, left_out, costs, counters, hold, services)

namespace {

using nlohmann::json;

json or_null(const std::string& text) { return text.empty() ? json() : json(text); }

json describe(const Volume& volume, const Snapshot& snapshot, const Snapshot& recent) {
    return {{"name", volume.name},
            {"device", volume.device.number},
            {"kind", or_null(volume.kind)},
            {"cipher", or_null(volume.ciphers())},
            {"sector_bytes", volume.sector_bytes},
            {"uses_gpucrypt",
             volume.why_unknown.empty() ? json(volume.binding || volume.unrecognised) : json()},
            {"driver", or_null(driver_of(volume, snapshot))},
            {"fallback", or_null(volume.binding ? volume.binding->fallback : "")},
            {"setting", volume.binding ? json(volume.binding->offload) : json()},
            {"offload", or_null(offload_of(volume, snapshot))},
            {"explanation", explain_volume(volume, snapshot, recent)},
            {"io", volume.io},
            {"in_flight", volume.in_flight},
            {"counters", volume.binding ? volume.binding->counters : Counters()}};
}

}  // namespace

std::string status_as_json(const Snapshot& snapshot, const Snapshot& recent) {
    json object = snapshot;
    object["explanation"] = explain(snapshot, recent);
    object["held_because"] = snapshot.holds;
    object["faulty_gpus"] = json::array();
    for (const FaultyGpu& gpu : snapshot.faulty_gpus) {
        object["faulty_gpus"].push_back({{"uuid", gpu.uuid},
                                         {"check", gpu.check},
                                         {"op", gpu.op},
                                         {"volume", or_null(gpu.volume)},
                                         {"may_have_escaped", gpu.may_have_escaped()}});
    }
    object["volumes"] = json::array();
    for (const Volume& volume : snapshot.volumes) {
        object["volumes"].push_back(describe(volume, snapshot, recent));
    }
    return json_text(object) + "\n";
}

std::string volume_as_json(const Volume& volume, const Snapshot& snapshot, const Snapshot& recent) {
    return json_text(describe(volume, snapshot, recent)) + "\n";
}

}  // namespace gpucrypt::cli
