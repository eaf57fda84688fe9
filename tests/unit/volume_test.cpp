// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <gmock/gmock.h>

#include "tools/cli/advice.h"
#include "tools/cli/identify.h"

namespace gpucrypt::cli {
namespace {

using testing::HasSubstr;
using Owners = std::map<u32, std::set<std::string>>;

TEST(Volumes, ComeFromDmsetupsTables) {
    const auto volumes = parse_volumes(
        "my\\x20disk: 0 8 crypt aes-xts-plain64 :64:logon:k 0 8:1 32768 2 "
        "allow_discards sector_size:4096\n"
        "swap: 0 8 crypt capi:cbc(aes)-plain 00 0 8:2 0\nNo devices found\n");
    ASSERT_EQ(volumes.size(), 2);
    EXPECT_EQ(volumes[0].name, "my disk");
    EXPECT_EQ(volumes[0].sector_bytes, 4096);
    EXPECT_THAT(volumes[0].options, testing::ElementsAre("allow_discards"));
    EXPECT_TRUE(volumes[0].key_in_keyring);
    EXPECT_EQ(volumes[0].device_number, "8:1");
    EXPECT_EQ(volumes[1].cipher, "capi:cbc(aes)-plain");
    EXPECT_EQ(volumes[1].sector_bytes, 512);
}

TEST(Volumes, KeepTheirSegmentsTogether) {
    const auto volumes = parse_volumes(
        "a: 0 8 crypt aes-xts-plain64 00 0 8:1 0\na: 16 24 crypt serpent-xts-plain64 00 0 8:1 "
        "16\n");
    ASSERT_EQ(volumes.size(), 1);
    ASSERT_EQ(volumes[0].segments.size(), 2);
    EXPECT_EQ(volumes[0].segments[1].offset, 8192);
    EXPECT_EQ(volumes[0].segments[1].cipher, "serpent-xts-plain64");
}

TEST(Volumes, AskForAModeAndACipher) {
    const std::map<std::string, std::string> cases = {
        {"aes-xts-plain64", "xts-aes"},
        {"aes-cbc-essiv:sha256", "cbc-aes"},
        {"aes:64-cbc-lmk", "cbc-aes"},
        {"aes-plain", "cbc-aes"},
        {"twofish", "cbc-twofish"},
        {"capi:xts(serpent)-plain64", "xts-serpent"},
        {"capi:authenc(hmac(sha256),xts(aes))-random", "xts-aes"},
        {"capi:essiv(authenc(hmac(sha256),cbc(aes)),sha256)-plain64", "cbc-aes"},
        {"capi:xts(ecb(aes-generic))-plain64", ""},
        {"capi:xts(ecb-aes-aesni)-plain64", ""},
        {"capi:xts-aes-aesni-plain64", ""},
        {"", ""}};
    for (const auto& [cipher, algorithm] : cases) {
        EXPECT_EQ(algorithm_in(cipher), algorithm) << cipher;
    }
}

std::vector<Volume> two_volumes(bool stacked) {
    std::vector<Volume> volumes(2);
    volumes[0].number = "low";
    volumes[1].number = "top";
    if (stacked) {
        volumes[1].below = {"low"};
    }
    return volumes;
}

TEST(Attribution, GivesALowerVolumesTransformToItAlone) {
    EXPECT_EQ(attribute({{"low", {1}}, {"top", {1}}}, two_volumes(true), {}),
              (Owners{{1, {"low"}}}));
    EXPECT_EQ(attribute({{"top", {1}}}, two_volumes(false), {{"low", {{1}, "", "", {}}}}),
              Owners());
}

TEST(Attribution, SeesThroughALoopDeviceOrSaysThatItCannot) {
    EXPECT_EQ(attribute({{"low", {1}}, {"top", {1, 2}}}, two_volumes(false), {}),
              (Owners{{1, {"low"}}, {2, {"top"}}}));
    EXPECT_EQ(attribute({{"low", {1}}, {"top", {1}}}, two_volumes(false), {}),
              (Owners{{1, {"low", "top"}}}));
}

TEST(Forecast, IsBoundByTheCpusOrByTheGpu) {
    const double cpu = 4;
    const auto cpu_bound = bench::forecast_from(Op::xts_decrypt, 512, 10, cpu, {30, 0.3});
    EXPECT_NEAR(cpu_bound.stock_gbps, 3.8, 0.1);
    EXPECT_NEAR(cpu_bound.offloaded_gbps, 6.0, 0.3);
    EXPECT_DOUBLE_EQ(bench::forecast_from(Op::xts_decrypt, 4096, 10, cpu, {3, 0.3}).offloaded_gbps,
                     3);
}

TEST(Forecast, HasOneStreamBoundByTheDiskAndByTheGpusRoundTrip) {
    const auto everyday = [](double cpu_gbps, double round_trip_us) {
        const Operation serpent{Op::xts_decrypt, CipherId::serpent};
        return bench::forecast_from(serpent, 4096, 14, cpu_gbps, {30, 0.3, round_trip_us})
            .everyday_ratio;
    };
    EXPECT_NEAR(everyday(8, 25), 2.1, 0.3);
    EXPECT_LT(everyday(8, 1000), 1);
    EXPECT_LT(everyday(1000, 25), 1.1);
}

TEST(Advice, GoesByEachVolumesCipherAndSectorSize) {
    const Operation serpent{Op::xts_decrypt, CipherId::serpent};
    Advice advice{"a CPU"};
    advice.forecasts = {{serpent, 4096, 4, 24, 2.3},
                        {serpent, 512, 4, 4.4},
                        {Op::cbc_decrypt, 4096, 30, 20},
                        {Op::cbc_encrypt, 4096, 10, 17}};
    advice.volumes = {{"a", "serpent-xts-plain64", 4096},
                      {"b", "serpent-xts-plain64", 512},
                      {"c", "aes-cbc-essiv:sha256", 4096},
                      {"d", "aria-xts-plain64", 4096}};
    const std::string text = advice_as_text(advice);
    EXPECT_THAT(text, HasSubstr("a: should gain for reads and writes: about 2.3 times in one "
                                "stream, and about 6 times in deep"));
    EXPECT_THAT(text, HasSubstr("b: no gain, since the CPU"));
    EXPECT_THAT(text,
                HasSubstr("c: should gain for writes: no gain in one stream, and about 1.7 times"));
    EXPECT_THAT(text, HasSubstr("d: no gain, since gpucrypt does not"));
}

}  // namespace
}  // namespace gpucrypt::cli
