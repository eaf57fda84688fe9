// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gpu_worker/support/text.h"
#include "tools/cli/commands/advice.h"

namespace gpucrypt::cli {
namespace {

using testing::HasSubstr;

CryptLine line(u64 start, u64 length, const char* words) {
    return {start, length, split(words, ' ')};
}

TEST(Volumes, ComeFromTheirTables) {
    const Volume volume = parse_volume(
        {line(0, 8, "aes-xts-plain64 : 0 8:1 32768 2 allow_discards sector_size:4096")}, "");
    EXPECT_EQ(volume.sector_bytes, 4096);
    EXPECT_THAT(volume.options, testing::ElementsAre("allow_discards"));
    EXPECT_TRUE(volume.key_in_keyring);
    EXPECT_EQ(volume.device_number, "8:1");
}

TEST(Volumes, HaveTheCipherOfEachSegment) {
    const Volume volume = parse_volume(
        {line(0, 8, "aes-xts-plain64 0 0 8:1 0"), line(16, 24, "serpent-xts-plain64 0 0 8:1 16")},
        "");
    EXPECT_EQ(volume.segments.at(1).offset, 8192);
    EXPECT_EQ(volume.sector_bytes, 512);
    EXPECT_EQ(volume.ciphers(), "aes-xts-plain64, serpent-xts-plain64");
}

TEST(Volumes, HaveTheirHeadersUuidWithOpalToo) {
    const std::string uuid(32, 'a');
    for (const std::string kind : {"LUKS2", "LUKS2-OPAL"}) {
        const Volume volume = parse_volume({}, fmt::format("CRYPT-{}-{}-my-disk", kind, uuid));
        EXPECT_EQ(volume.kind, "LUKS2");
        EXPECT_EQ(volume.uuid, uuid);
    }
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

TEST(Volumes, CanBeForeseenOnlyWithSomeIvModes) {
    const std::map<std::string, std::string> cases = {
        {"aes-xts-plain64", ""},
        {"aes-plain", ""},
        {"aes", ""},
        {"serpent-xts-essiv:sha256", ""},
        {"capi:xts(serpent)-benbi", ""},
        {"capi:gpu-ctr-aes-plain64be", ""},
        {"aes-cbc-essiv:md5", "its IV mode, essiv:md5, cannot be foreseen"},
        {"aes:64-cbc-lmk", "its IV mode, lmk, cannot be foreseen"},
        {"aes:2-xts-plain64", "its sectors take turns with several keys"},
        {"aes-ecb", "it has no IVs"}};
    for (const auto& [cipher, reason] : cases) {
        EXPECT_EQ(why_unforeseeable({"name", cipher}), reason) << cipher;
    }
    const auto authenticated =
        line(0, 8, "capi:authenc(hmac(sha256),xts(aes))-plain64 : 0 8:1 0 1 integrity:32:aead");
    EXPECT_EQ(why_unforeseeable(parse_volume({authenticated}, "")), "it is authenticated");
}

TEST(Forecast, IsBoundByTheCpusOrByTheGpu) {
    const CpuCosts cpu{2.5, 0.3};
    const auto cpu_bound = forecast_from(Op::xts_decrypt, 512, 10, cpu, {0, 30});
    EXPECT_NEAR(cpu_bound.stock_gbps, 3.8, 0.1);
    EXPECT_NEAR(cpu_bound.offloaded_gbps, 18, 3);
    EXPECT_DOUBLE_EQ(forecast_from(Op::xts_decrypt, 4096, 10, cpu, {0, 3}).offloaded_gbps, 3);
}

TEST(Forecast, HasOneStreamBoundByTheDiskAndByTheGpusRoundTrip) {
    const auto everyday = [](double cipher_ns, double round_trip_us) {
        const Operation serpent{Op::xts_decrypt, CipherId::serpent};
        return forecast_from(serpent, 4096, 14, {cipher_ns, 0.3}, {round_trip_us, 30})
            .everyday_ratio;
    };
    EXPECT_NEAR(everyday(1.75, 12), 2.2, 0.3);
    EXPECT_LE(everyday(1.75, 1000), 1.01);
    EXPECT_LT(everyday(0.014, 12), 1.1);
}

TEST(Forecast, OfACascadeKeepsOnTheCpuALayerThatWouldLose) {
    const Forecast serpent =
        forecast_from({Op::xts_decrypt, CipherId::serpent}, 512, 14, {1.75, 0.3}, {12, 30});
    const Forecast aes = forecast_from(Op::xts_decrypt, 512, 14, {0.1, 0.3}, {12, 30});
    EXPECT_NEAR(forecast_for_cascade({serpent}, 14).everyday_ratio, serpent.everyday_ratio, 1e-6);
    EXPECT_EQ(forecast_for_cascade({aes, aes}, 14).everyday_ratio, 1);
    EXPECT_GT(forecast_for_cascade({aes, serpent, serpent}, 14).everyday_ratio,
              serpent.everyday_ratio);
}

TEST(Cascades, AreReadAsPeopleWriteThem) {
    for (const char* text : {"AES-Twofish-Serpent", "aes(twofish(serpent))", " aes+twofish+serpent",
                             "cascade", "aes-twofish-serpent-xts-plain64"}) {
        EXPECT_EQ(name_of_cascade(parse_cascade(text)), "AES-Twofish-Serpent") << text;
    }
    for (const char* text : {"", "xts", "serpent-cbc-essiv", "kuznyechik", "aes-aes-aes-aes"}) {
        EXPECT_TRUE(parse_cascade(text).empty()) << text;
    }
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
    advice.opened = group_volumes(advice.volumes);
    const std::string text = advice_as_text(advice);
    EXPECT_THAT(
        text, HasSubstr("a: Serpent\n    should gain for reads and writes: about 2.3 times in one "
                        "stream, and about 6 times in deep"));
    EXPECT_THAT(text, HasSubstr("b: Serpent\n    no gain, since the CPU"));
    EXPECT_THAT(
        text,
        HasSubstr(
            "sha256\n    should gain for writes: no gain in one stream, and about 1.7 times"));
    EXPECT_THAT(text, HasSubstr("d: aria-xts-plain64\n    no gain, since gpucrypt does not"));
}

}  // namespace
}  // namespace gpucrypt::cli
