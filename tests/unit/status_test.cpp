// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/status.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tools/cli/status/dashboard.h"
#include "tools/cli/status/explanation.h"

namespace gpucrypt::cli {
namespace {

using testing::HasSubstr;

Snapshot example() {
    Snapshot snapshot;
    snapshot.offload = "auto";
    snapshot.last_end = "none";
    snapshot.serving = 1;
    snapshot.workers = {{3, "serving", 99, "cuda", "A \"GPU\"", 0, 2, 1024, 256, 900}};
    snapshot.drivers = {{"gpu-ctr-aes", "ctr(aes)", 50, "passed", false, "ctr-aes-aesni", 0}};
    snapshot.counters = {{"offloaded", 900}, {"cpu", 5010},      {"cpu_no_worker", 5000},
                         {"cpu_sooner", 10}, {"bytes_cpu", 512}, {"timeouts", 2}};
    return snapshot;
}

Snapshot with_volume(const char* offload, const Counters& counters) {
    Snapshot snapshot = example();
    snapshot.workers[0].algorithms = {"xts-aes"};
    snapshot.volumes = {{"a \"b\"\x1b\xff", "aes-xts-plain64", 4096}};
    snapshot.volumes[0].binding = Binding{"xts-aes", offload, counters};
    snapshot.opened = {{snapshot.volumes[0].name, {}, {0}, "AES"}};
    return snapshot;
}

TEST(Explanation, FollowsTheCommonestReasonOfTheLastMoments) {
    Snapshot snapshot = example();
    Snapshot recent;
    recent.counters = {{"offloaded", 900}, {"cpu_sooner", 10}};
    EXPECT_THAT(explain(snapshot, recent), HasSubstr("Most work goes to a worker"));
    recent.counters["cpu_cheaper"] = 1000;
    EXPECT_THAT(explain(snapshot, recent),
                HasSubstr("stays on the CPU, because the CPU's cipher costs less"));
    snapshot.serving = 0;
    EXPECT_THAT(explain(snapshot, recent), HasSubstr("no worker is serving"));
    snapshot.offload = "never";
    EXPECT_THAT(explain(snapshot, recent), HasSubstr("set to never"));
}

TEST(Explanation, DoesNotBlameThePolicyUnderAlways) {
    Snapshot snapshot = example();
    snapshot.counters["cpu_sooner"] = 1000000;
    EXPECT_THAT(explain(snapshot, {}), HasSubstr("has stayed on the CPU: the CPU is faster"));
    snapshot.offload = "always";
    EXPECT_EQ(explain(snapshot, {}), "A worker is ready, and nothing is being encrypted now.");
}

TEST(Explanation, TellsTheEndOfAPauseFromAGpuWithNoGain) {
    Snapshot snapshot = with_volume("unset", {});
    snapshot.workers.clear();
    snapshot.serving = 0;
    snapshot.standby = 1;
    for (const auto& [end, words] : {std::pair{"detached", "no gain"}, {"paused", "a pause"}}) {
        snapshot.last_end = end;
        EXPECT_THAT(explain(snapshot, {}), HasSubstr(words));
        EXPECT_THAT(explain_volume(snapshot.volumes[0], snapshot, {}), HasSubstr(words));
        EXPECT_THAT(describe_gpu(snapshot, {}), HasSubstr(words));
    }
}

TEST(Explanation, CreditsAVolumesOwnSetting) {
    const Snapshot busy = with_volume("always", {{"offloaded", 900}});
    Snapshot recent = busy;
    recent.counters = {{"offloaded", 900}};
    EXPECT_THAT(explain(busy, recent), HasSubstr("because offload is set to always"));
}

TEST(Explanation, SaysWhyEachVolumeIsWhereItIs) {
    const auto why = [](const Snapshot& snapshot, const Snapshot& recent = {}) {
        return explain_volume(snapshot.volumes[0], snapshot, recent);
    };
    Snapshot snapshot = with_volume("unset", {{"cpu_sooner", 50}, {"offloaded", 5}});
    EXPECT_EQ(why(snapshot, snapshot), "on the CPU, because the CPU is faster");
    EXPECT_EQ(why(snapshot, with_volume("unset", {{"offloaded", 5}})),
              "offloaded, because the GPU is faster");
    EXPECT_THAT(why(snapshot), HasSubstr("idle; so far mostly on the CPU"));
    snapshot.workers[0].algorithms = {"cbc-aes"};
    EXPECT_THAT(why(snapshot), HasSubstr("no worker serves xts-aes"));
    snapshot.hold = true;
    EXPECT_THAT(why(snapshot), HasSubstr("no setting yet"));
    snapshot.volumes[0].binding.reset();
    snapshot.drivers = {{"gpu-xts-aes", "xts(aes)", 1, "passed", false, "xts-aes-aesni", 0}};
    EXPECT_THAT(why(snapshot), HasSubstr("xts-aes-aesni outranks gpu-xts-aes"));
    snapshot.drivers[0].wins = true;
    EXPECT_THAT(why(snapshot), HasSubstr("opened before"));
    snapshot.volumes[0].cipher = "capi:xts-aes-aesni-plain64";
    EXPECT_THAT(why(snapshot), HasSubstr("names another driver"));
}

TEST(Status, KeepsAVolumesNameAsText) {
    const Snapshot snapshot = with_volume("auto", {});
    EXPECT_THAT(status_as_text(snapshot, {}, true), HasSubstr("a \"b\"\\x1b"));
    EXPECT_EQ(nlohmann::json::parse(status_as_json(snapshot, {}))["volumes"][0]["name"],
              "a \"b\"\x1b\ufffd");
    EXPECT_THAT(status_as_prometheus(snapshot), HasSubstr("{volume=\"a \\\"b\\\"\\\\x1b\ufffd\"}"));
}

TEST(Rates, HaveAVolumesLatencyAndRequestsInFlight) {
    const Snapshot before = with_volume("always", {});
    Snapshot after = with_volume("always", {{"bytes_offloaded", 3}, {"bytes_cpu", 1}});
    after.opened[0].io = {{"bytes_read", 8000000}, {"requests", 40}, {"request_ms", 100}};
    after.opened[0].in_flight = 7;
    EXPECT_THAT(rates_as_text(before, after, 2, false),
                testing::ContainsRegex(" 4.0 +0.0 +75% +2.50 +7 "));
}

Snapshot with_cascade(u64 bytes) {
    Snapshot snapshot = example();
    snapshot.workers[0].algorithms = {"xts-aes", "xts-serpent"};
    snapshot.costs = {{"serpent-decrypt", 512, 1224, 40}, {"serpent-decrypt", 4096, 9000, 300}};
    snapshot.volumes = {{"v", "aes-xts-plain64"}, {"v_0", "serpent-xts-plain64"}};
    snapshot.volumes[1].device.sequence = 1;
    snapshot.volumes[0].binding = {
        "xts-aes", "auto", {{"cpu_cheaper", bytes / 512}, {"bytes_cpu", bytes}}};
    snapshot.volumes[1].binding = {
        "xts-serpent", "auto", {{"offloaded", bytes / 512}, {"bytes_offloaded", bytes}}};
    snapshot.opened = {{"v", {}, {0, 1}, "Serpent-AES"}};
    snapshot.opened[0].io = {{"bytes_read", bytes}};
    return snapshot;
}

TEST(Rates, OfACascadeCountItsDataOnceAndFollowItsSlowLayer) {
    const Snapshot busy = with_cascade(1'000'000'000);
    const VolumeRates rates = rates_of(busy.opened[0], busy, 2);
    EXPECT_EQ(rates.read_mbps, 500);
    EXPECT_EQ(rates.offloaded_share, 0.5);
    EXPECT_DOUBLE_EQ(rates.saved_cpus, 1);
    EXPECT_EQ(explain_opened(busy.opened[0], busy, busy),
              "offloaded, because the GPU is faster; AES stays on the CPU");
}

TEST(Dashboard, FitsAnySizeAndDrawsTheLatestRateLast) {
    Dashboard dashboard(false);
    for (const u64 bytes : {0, 800, 400}) {
        dashboard.update(with_cascade(0), with_cascade(bytes), 1);
    }
    EXPECT_THAT(dashboard.lines(80, 24).at(6).text, testing::EndsWith(" #-"));
    for (const std::size_t size : {1, 2, 7, 8, 61, 63, 500}) {
        const auto lines = dashboard.lines(size, size);
        EXPECT_EQ(lines.size(), size);
        for (const auto& line : lines) {
            EXPECT_LE(line.text.size(), size);
        }
    }
}

TEST(Status, SaysWhoWinsAndWhatIsUnconfirmed) {
    Snapshot snapshot = example();
    snapshot.erasure_unconfirmed = 1;
    EXPECT_THAT(status_as_text(snapshot, {}, true), HasSubstr("ctr-aes-aesni wins"));
    EXPECT_THAT(status_as_text(snapshot, {}, true), HasSubstr("erasure is unconfirmed"));
}

TEST(Status, NamesAFaultyGpuInEveryFormat) {
    Snapshot snapshot = example();
    snapshot.faulty_gpus = {{"GPU-1", "sample", "xts-encrypt", "a \"b\""}};
    EXPECT_THAT(status_as_text(snapshot, {}, true),
                HasSubstr("QUARANTINE: GPU-1 gave a wrong result"));
    EXPECT_THAT(status_as_prometheus(snapshot),
                HasSubstr(R"(gpucrypt_faulty_gpu{uuid="GPU-1",check="sample",volume="a \"b\"",)"
                          R"(may_have_escaped="true"} 1)"));
    const auto gpu = nlohmann::json::parse(status_as_json(snapshot, {})).at("faulty_gpus").at(0);
    EXPECT_EQ(gpu.at("volume"), "a \"b\"");
    EXPECT_EQ(gpu.at("may_have_escaped"), true);
}

TEST(Status, KeepsItsJsonKeys) {
    const auto object = nlohmann::json::parse(status_as_json(example(), {}));
    for (const char* path :
         {"/version", "/protocol", "/offload", "/timeout_ms", "/verify_every", "/serving",
          "/last_end", "/erasure_unconfirmed", "/quarantine", "/explanation", "/costs",
          "/counters/offloaded", "/workers/0/engine", "/workers/0/device", "/workers/0/requests",
          "/drivers/0/wins", "/drivers/0/priority"}) {
        EXPECT_TRUE(object.contains(nlohmann::json::json_pointer(path))) << path;
    }
}

TEST(Status, KeepsItsPrometheusNames) {
    const std::string text = status_as_prometheus(example());
    for (const char* line :
         {"gpucrypt_requests_total{path=\"offloaded\"} 900\n",
          "gpucrypt_cpu_requests_total{reason=\"sooner\"} 10\n",
          "gpucrypt_bytes_total{path=\"cpu\"} 512\n", "# TYPE gpucrypt_timeouts_total counter\n",
          "gpucrypt_workers_serving 1\n", "device=\"A \\\"GPU\\\"\"} 900\n"}) {
        EXPECT_THAT(text, HasSubstr(line));
    }
}

TEST(Rates, AreDifferencesOverTime) {
    Snapshot later = example();
    later.counters["offloaded"] += 500;
    later.workers[0].requests += 500;
    const std::string text = rates_as_text(example(), later, 2, false);
    EXPECT_THAT(text, testing::ContainsRegex("offloaded +250 requests/s"));
    EXPECT_THAT(text, HasSubstr("rings, 250 requests/s"));
    EXPECT_THAT(text, HasSubstr("All work goes to a worker"));
}

}  // namespace
}  // namespace gpucrypt::cli
