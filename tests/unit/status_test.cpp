// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tools/cli/explanation.h"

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

TEST(Explanation, FollowsTheCommonestReasonWhileAWorkerServed) {
    Snapshot snapshot = example();
    EXPECT_THAT(explain(snapshot), HasSubstr("Most work goes to a worker"));
    snapshot.counters["cpu_cheaper"] = 1000;
    EXPECT_THAT(explain(snapshot),
                HasSubstr("stays on the CPU, because the CPU's cipher costs less"));
    snapshot.serving = 0;
    EXPECT_THAT(explain(snapshot), HasSubstr("no worker is serving"));
    snapshot.offload = "never";
    EXPECT_THAT(explain(snapshot), HasSubstr("set to never"));
}

TEST(Status, SaysWhoWinsAndWhatIsUnconfirmed) {
    Snapshot snapshot = example();
    snapshot.erasure_unconfirmed = 1;
    EXPECT_THAT(status_as_text(snapshot), HasSubstr("ctr-aes-aesni wins"));
    EXPECT_THAT(status_as_text(snapshot), HasSubstr("erasure is unconfirmed"));
}

TEST(Status, KeepsItsJsonKeys) {
    const auto object = nlohmann::json::parse(status_as_json(example()));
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
    const std::string text = rates_as_text(example(), later, 2);
    EXPECT_THAT(text, testing::ContainsRegex("offloaded +250 requests/s"));
    EXPECT_THAT(text, HasSubstr("rings, 250 requests/s"));
    EXPECT_THAT(text, HasSubstr("All work goes to a worker"));
}

}  // namespace
}  // namespace gpucrypt::cli
