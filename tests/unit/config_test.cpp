// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <gmock/gmock.h>

#include "gpu_worker/options.h"
#include "tools/cli/config_check.h"
#include "tools/cli/settings.h"

namespace gpucrypt::cli {
namespace {

using testing::HasSubstr;

TEST(Settings, MeanTheSameHoweverTheyAreTyped) {
    for (const char* text :
         {"root never", "\xef\xbb\xbfroot never\r\n", "# a\r\troot\t NEVER  # why", "root=never",
          "root = never", "root: Never", "/dev/mapper/root offload=never", "\"root\" 'never'",
          "root\u00a0never\nroot never"}) {
        const Settings settings = parse_settings(text);
        EXPECT_TRUE(settings.errors.empty()) << text;
        EXPECT_EQ(settings.of({"root", ""}), GPUCRYPT_OFFLOAD_NEVER) << text;
        EXPECT_EQ(settings.of({"data", ""}), GPUCRYPT_OFFLOAD_DEFAULT) << text;
        EXPECT_TRUE(settings.need_hold());
    }
}

TEST(Settings, GoByUuidNameOrStarAndNeverWins) {
    const std::string uuid = "UUID=01234567-89AB-cdef-0123-456789abcdef";
    Volume volume{"my # disk", ""};
    volume.uuid = "0123456789abcdef0123456789abcdef";
    EXPECT_EQ(parse_settings("* never\n'my # disk' auto").of(volume), GPUCRYPT_OFFLOAD_AUTO);
    EXPECT_EQ(parse_settings("* always\nother auto").of(volume), GPUCRYPT_OFFLOAD_ALWAYS);
    EXPECT_EQ(parse_settings(uuid + " always\n'my # disk' never").of(volume),
              GPUCRYPT_OFFLOAD_NEVER);
    EXPECT_EQ(parse_settings(uuid + " never\n'my # disk' always").of(volume),
              GPUCRYPT_OFFLOAD_NEVER);
    EXPECT_FALSE(parse_settings("data always").need_hold());
}

TEST(Settings, ThatCannotBeUnderstoodKeepKeysOffTheGpu) {
    for (const std::string& text :
         {std::string("r\0o\0", 4), std::string("root"), std::string("root nevr"),
          std::string("= never"), std::string("never root"), std::string("root home never"),
          std::string("root,home never"), std::string("/dev/sda2 never"),
          std::string("luks-* never"), std::string("UUID=12 never"),
          std::string("a auto\na always")}) {
        const Settings settings = parse_settings(text);
        EXPECT_EQ(settings.errors.size(), 1) << text;
        EXPECT_TRUE(settings.need_hold());
    }
}

std::string complaint(const std::vector<BadLine>& lines) {
    return lines.empty() ? "" : lines[0].describe();
}

TEST(ModprobeFiles, AreJudgedAsModprobeAndTheModuleWould) {
    const auto check = [](const std::string& text) {
        return complaint(check_modprobe_file(text, "f"));
    };
    EXPECT_EQ(check("options gpucrypt offload=Always \\\n timeout-ms=0500 sm4_priority=0x10\r\n"
                    "softdep dm_crypt pre: gpucrypt\nblacklist gpucrypt\noptions snd x=1"),
              "");
    EXPECT_THAT(check("\noptions gpucrypt timeout_ms=5"),
                HasSubstr("line 2: 'timeout_ms=5' keeps"));
    EXPECT_THAT(check("options gpucrypt offload = never"), HasSubstr("from loading"));
    EXPECT_THAT(check("options gpucrypt verify_evry=1"), HasSubstr("but has verify_every"));
    EXPECT_THAT(check("option gpucrypt offload=never"), HasSubstr("modprobe ignores"));
    EXPECT_THAT(check("options GPUcrypt offload=never"), HasSubstr("modprobe ignores"));
    EXPECT_THAT(check("\xef\xbb\xbfoptions gpucrypt offload=never"), HasSubstr("byte-order mark"));
}

TEST(WorkerFiles, AreJudgedAsSystemdAndTheWorkerWould) {
    const auto check = [](const std::string& text) {
        return complaint(check_worker_file(text, "f"));
    };
    EXPECT_EQ(check("OPTIONS = \"--max-share 50% --gpu 1\"\r\nCUDA_VISIBLE_DEVICES=1\nOPTIONS="),
              "");
    EXPECT_THAT(check("OPTIONS=--rings 65"), HasSubstr("--rings"));
    for (const char* line : {"export OPTIONS=", "options=--rings 2", "--rings=2", "OPTION=x"}) {
        EXPECT_THAT(check(line), HasSubstr("systemd ignores")) << line;
    }
}

TEST(WorkerOptions, TakeUnitsCapitalsLeadingZerosAndRepeats) {
    const WorkerOptions options = parse_worker_options(
        "--gpu 0 --gpu 010 --max-share 050% --release-after 5min --engine Emulated --ring-depth "
        "064 "
        "--algorithms xts-aes --algorithms CBC-AES,ctr-aes");
    EXPECT_EQ(options.engine.gpu, 10);
    EXPECT_EQ(options.limits.max_share, 50);
    EXPECT_EQ(options.release_after_s, 300);
    EXPECT_EQ(options.engine.name, "emulated");
    EXPECT_EQ(options.geometry.ring_depth, 64);
    EXPECT_EQ(options.algorithms.size(), 3);
}

}  // namespace
}  // namespace gpucrypt::cli
