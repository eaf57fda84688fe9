// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <gmock/gmock.h>

#include <fstream>

#include "tools/cli/commands/bench_report.h"
#include "tools/cli/support/machine.h"

namespace gpucrypt::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The GPU's samples alternate between the two speeds, in MB/s.
BenchReport report_of(double cpu, double gpu, double other_gpu, double disk) {
    Comparison one{"one stream"};
    for (std::size_t i = 0; i < pairs_of_samples; ++i) {
        one.without.samples.push_back({cpu * 1e6, 1, 1});
        one.with.samples.push_back({(i % 2 == 0 ? gpu : other_gpu) * 1e6, 1, 0.5});
    }
    one.disk.samples = {{disk * 1e6, 1, 0}};
    one.offloaded_share = 0.9;
    BenchReport report{"1", "a CPU", 8, "6.12", "cuda", "a GPU"};
    report.volumes = {{"vault: in /home/me", "Serpent", 512, {}, {one}}};
    return report;
}

TEST(Bench, PrintsSpeedCpuTimeAndGain) {
    const BenchReport report = report_of(500, 1400, 1600, 3000);
    EXPECT_THAT(bench_as_text(report),
                testing::ContainsRegex("one stream +500 +1500 +3.00x +2.00 +0.33 +90%\n$"));
    EXPECT_THAT(bench_as_text(report), Not(HasSubstr("EMULATED")));
    EXPECT_THAT(bench_as_json(report),
                testing::AllOf(HasSubstr("\"gain\": 3.0"), Not(HasSubstr("vault"))));
}

TEST(Bench, ClaimsNoGainWithinTheNoise) {
    EXPECT_THAT(bench_as_text(report_of(500, 400, 800, 3000)),
                testing::AllOf(HasSubstr(" none "), HasSubstr("within the noise")));
    EXPECT_THAT(bench_as_text(report_of(500, 505, 505, 3000)), HasSubstr("within the noise"));
    EXPECT_THAT(bench_as_text(report_of(500, 400, 410, 3000)), HasSubstr("0.81x"));
}

TEST(Bench, NamesWhatLimitsOrDisturbsIt) {
    BenchReport report = report_of(400, 520, 520, 550);
    EXPECT_THAT(bench_as_text(report),
                HasSubstr("The disk is the limit for one stream: with no cipher it reads 550"));
    report.volumes[0].other_mbps = 10;
    EXPECT_THAT(bench_as_text(report), Not(HasSubstr("Other")));
    report.volumes[0].other_mbps = 30;
    report.volumes[0].other_cpus = 2;
    report.volumes[0].why_on_cpu = "crowded";
    for (const char* words :
         {"Other I/O of 30.0", "kept 2.0 CPUs busy", "another program is using the GPU"}) {
        EXPECT_THAT(bench_as_text(report), HasSubstr(words));
    }
}

TEST(Bench, FindsTheLinkOfTheWorkersGpu) {
    const auto root =
        std::filesystem::path(testing::TempDir()) / ("links" + std::to_string(::getpid()));
    for (const auto& [address, width] : {std::pair("0000:0a:00.0", "4"), {"0000:01:00.0", "16"}}) {
        std::filesystem::create_directories(root / "proc/driver/nvidia/gpus" / address);
        const auto device = root / "sys/bus/pci/devices" / address;
        std::filesystem::create_directories(device);
        std::ofstream(device / "current_link_speed") << "16.0 GT/s PCIe\n";
        std::ofstream(device / "current_link_width") << width << "\n";
    }
    EXPECT_EQ(gpu_link(1, root), "16.0 GT/s PCIe x4");
    EXPECT_EQ(gpu_link(2, root), "");
    std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace gpucrypt::cli
