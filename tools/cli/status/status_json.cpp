// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Later releases may add keys, but not rename or remove any.
#include "tools/cli/status/explanation.h"
#include "tools/cli/status/rates.h"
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
                                   serving, standby, paused, last_end, erasure_unconfirmed,
                                   quarantine, workers, drivers, left_out, costs, counters, hold,
                                   services)

namespace {

using nlohmann::json;

json if_known(std::optional<double> number) { return number ? json(*number) : json(); }

json describe(const Volume& volume, const Snapshot& snapshot, const Snapshot& recent) {
    return {{"name", volume.name},
            {"device", volume.device.number},
            {"part_of", or_null(volume.owner)},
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

json identify(const Opened& opened, const Snapshot& snapshot, const Snapshot& recent) {
    return {{"name", opened.name},
            {"encryption", or_null(opened.encryption)},
            {"container", or_null(opened.container)},
            {"mount_points", opened.mount_points},
            {"through_fuse", opened.layers.empty()},
            {"summary", explain_opened(opened, snapshot, recent)}};
}

/// Its top layer's keys, and those of the whole.
json describe(const Opened& opened, const Snapshot& snapshot, const Snapshot& recent) {
    const Volume no_layer{.name = opened.name,
                          .cipher = "",
                          .device = opened.device,
                          .io = opened.io,
                          .in_flight = opened.in_flight};
    json object = describe(opened.layers.empty() ? no_layer : snapshot.volumes[opened.layers[0]],
                           snapshot, recent);
    object.update(identify(opened, snapshot, recent));
    if (opened.layers.empty()) {
        object["explanation"] = object["summary"];
    }
    object["offloaded_share"] = if_known(offloaded_share(counters_of(opened, snapshot)));
    object["inner_layers"] = json::array();
    for (std::size_t i = 1; i < opened.layers.size(); ++i) {
        object["inner_layers"].push_back(
            describe(snapshot.volumes[opened.layers[i]], snapshot, recent));
    }
    return object;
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
    object["opened"] = json::array();
    for (const Opened& opened : snapshot.opened) {
        object["opened"].push_back(describe(opened, snapshot, recent));
    }
    return json_text(object) + "\n";
}

std::string volume_as_json(const Opened& opened, const Snapshot& snapshot, const Snapshot& recent) {
    return json_text(describe(opened, snapshot, recent)) + "\n";
}

std::string rates_as_json(const Snapshot& before, const Snapshot& after, double seconds) {
    const Snapshot change = change_between(before, after);
    json volumes = json::array();
    for (const Opened& opened : change.opened) {
        const VolumeRates rates = rates_of(opened, change, seconds);
        volumes.emplace_back(identify(opened, after, change))
            .update({{"read_mbps", rates.read_mbps},
                     {"write_mbps", rates.write_mbps},
                     {"offloaded_share", if_known(rates.offloaded_share)},
                     {"latency_ms", if_known(rates.latency_ms)},
                     {"in_flight", rates.in_flight},
                     {"saved_cpus", rates.saved_cpus}});
    }
    return json_text({{"seconds", seconds},
                      {"explanation", explain(after, change)},
                      {"gpu", describe_gpu(after, change)},
                      {"counters", change.counters},
                      {"opened", volumes}},
                     -1);
}

}  // namespace gpucrypt::cli
