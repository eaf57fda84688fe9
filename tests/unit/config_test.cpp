// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <gmock/gmock.h>

#include "gpu_worker/config/names.h"
#include "gpu_worker/config/options.h"
#include "tools/cli/doctor/config_check.h"
#include "tools/cli/settings/claims.h"

namespace gpucrypt::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

TEST(Settings, MeanTheSameHoweverTheyAreTyped) {
    for (const char* text :
         {"root never", "\xef\xbb\xbfroot never\r\n", "# a\r\troot\t NEVER  # why", "root=never",
          "root = never", "root: Never", "/dev/mapper/root offload=never", "\"root\" 'never'",
          "root\u00a0never\nroot never"}) {
        const Settings settings = parse_settings(text);
        EXPECT_TRUE(settings.errors.empty()) << text;
        EXPECT_THAT(settings.rules, ElementsAre(Pair("root", GPUCRYPT_OFFLOAD_NEVER))) << text;
        EXPECT_TRUE(settings.need_hold());
    }
}

TEST(Settings, HaveOneSpellingForEachName) {
    const std::map<std::string, std::string> cases = {
        {"'my # disk'", "my # disk"},
        {R"(/dev/mapper/my\x20disk)", "my disk"},
        {"my-vg/root", "my--vg-root"},
        {"/dev/disk/by-id/dm-name-root", "root"},
        {"/", "/"},
        {"//home/./me/", "/home/me"},
        {R"(/mnt/my\040disk)", "/mnt/my disk"},
        {"uuid=\"01234567-89AB-cdef-0123-456789abcdef\"", "UUID=0123456789abcdef0123456789abcdef"},
        {"/dev/disk/by-uuid/DEAD-BABE", "UUID=deadbabe"},
        {"LABEL=\"My Disk\"", "LABEL=My Disk"},
        {R"(/dev/disk/by-label/My\x20Disk)", "LABEL=My Disk"},
        {"PARTUUID=ABCD1234-02", "PARTUUID=abcd1234-02"}};
    for (const auto& [typed, name] : cases) {
        EXPECT_THAT(parse_settings(typed + " never").rules,
                    ElementsAre(Pair(name, GPUCRYPT_OFFLOAD_NEVER)));
    }
    EXPECT_EQ(mapper_name_in("/dev/my-vg/root"), "my--vg-root");
    EXPECT_FALSE(parse_settings("data always").need_hold());
}

TEST(Settings, AreMissingOnlyIfNothingStandsInTheirPlace) {
    namespace fs = std::filesystem;
    const fs::path folder = fs::path(testing::TempDir()) / fmt::format("settings.{}", ::getpid());
    fs::create_directories(folder / "folder");
    fs::create_symlink("nowhere", folder / "link");
    EXPECT_FALSE(read_settings(folder / "missing").need_hold());
    EXPECT_FALSE(read_settings(folder / "missing/file").need_hold());
    // This opens, and then every read fails.
    fs::create_symlink("/proc/self/mem", folder / "faulty");
    for (const char* name : {"link", "link/file", "folder", "faulty"}) {
        EXPECT_TRUE(read_settings(folder / name).need_hold()) << name;
    }
    fs::remove_all(folder);
}

/// What a volume gets if every line but `*` reaches it, beside a `never` that holds others.
gpucrypt_offload setting_under(const std::string& text, Hold hold = Hold::none) {
    const Device volume{"253:0", 1};
    Claims claims;
    claims.adopt(parse_settings(text), true);
    for (Claim& claim : claims.all) {
        claim.volumes = claim.name == "*" ? Devices() : Devices{volume};
    }
    claims.all.push_back({.name = "/srv", .offload = GPUCRYPT_OFFLOAD_NEVER, .hold = hold});
    return claims.ruling_on(volume).offload;
}

TEST(Settings, GoByNeverThenUuidNamePathAndStar) {
    const std::string uuid = "UUID=01234567-89ab-cdef-0123-456789abcdef";
    EXPECT_EQ(setting_under(""), GPUCRYPT_OFFLOAD_DEFAULT);
    EXPECT_EQ(setting_under("* always"), GPUCRYPT_OFFLOAD_ALWAYS);
    EXPECT_EQ(setting_under("* never\n/home auto"), GPUCRYPT_OFFLOAD_AUTO);
    EXPECT_EQ(setting_under("home always\n/home auto"), GPUCRYPT_OFFLOAD_ALWAYS);
    EXPECT_EQ(setting_under("HOME always\n" + uuid + " auto"), GPUCRYPT_OFFLOAD_AUTO);
    EXPECT_EQ(setting_under("/home never\n" + uuid + " always"), GPUCRYPT_OFFLOAD_NEVER);
}

TEST(Settings, LiftAHoldOnlyWithALineOfTheVolumesOwn) {
    EXPECT_EQ(setting_under("", Hold::without_a_line), GPUCRYPT_OFFLOAD_UNSET);
    EXPECT_EQ(setting_under("* always", Hold::without_a_line), GPUCRYPT_OFFLOAD_UNSET);
    EXPECT_EQ(setting_under("data auto", Hold::without_a_line), GPUCRYPT_OFFLOAD_AUTO);
    EXPECT_EQ(setting_under("data auto", Hold::all), GPUCRYPT_OFFLOAD_UNSET);
    EXPECT_EQ(setting_under("data always\nhome nevr"), GPUCRYPT_OFFLOAD_UNSET);
}

TEST(Names, MayBeOfContentsByTheirForm) {
    for (const char* name : {"/mnt", "UUID=dead-babe", "LABEL=x", "vg/lv", "my-vg/l-v",
                             "/dev/vg/lv", "/dev/mapper/vg-lv"}) {
        EXPECT_TRUE(may_name_contents(normal_name(name))) << name;
    }
    for (const char* name :
         {"data", "sda2", "/dev/sda2", "PARTUUID=1234-01", "luks-1-2-3", "/dev/disk/by-id/ata-1"}) {
        EXPECT_FALSE(may_name_contents(normal_name(name))) << name;
    }
}

TEST(Settings, ThatCannotBeUnderstoodKeepKeysOffTheGpu) {
    for (const std::string& text :
         {std::string("r\0o\0", 4), std::string("root"), std::string("root nevr"),
          std::string("= never"), std::string("never root"), std::string("root home never"),
          std::string("root,home never"), std::string("/ /home never"), std::string("luks-* never"),
          std::string("UUID=12 never"), std::string("a auto\na always")}) {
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
    EXPECT_THAT(check("offload=never"), HasSubstr("'options gpucrypt offload=never'"));
    EXPECT_THAT(check("TIMEOUT_MS=500"), HasSubstr("'options gpucrypt timeout_ms=500'"));
    EXPECT_THAT(check("MAX_SHARE=50"), HasSubstr("nothing reads MAX_SHARE"));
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
