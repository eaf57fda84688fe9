// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/diagnosis.h"

#include <gmock/gmock.h>

namespace gpucrypt::cli {
namespace {

using testing::HasSubstr;

class Doctor : public testing::Test {
protected:
    Doctor() {
        module().protocol = 1;
        module().serving = 1;
        module().drivers = {{"gpu-xts-aes", "xts(aes)", 1000, "passed", true, "xts-aes-aesni", 1},
                            {"gpu-cbc-aes", "cbc(aes)", 1000, "passed", true, "cbc-aes-aesni", 0}};
    }

    Snapshot& module() { return facts.module.value(); }

    void expect_only(Finding::Weight weight, const char* what, const char* remedy) {
        const auto findings = diagnose(facts);
        ASSERT_EQ(findings.size(), 1);
        EXPECT_EQ(findings[0].weight, weight);
        EXPECT_THAT(findings[0].what, HasSubstr(what));
        EXPECT_THAT(findings[0].remedy, HasSubstr(remedy));
    }

    Facts facts{Snapshot{}, "6.12.1-amd64",
                true,       false,
                false,      "",
                true,       {{"home", "aes-xts-plain64", 4096}},
                {}};
};

TEST_F(Doctor, FindsNothingOnAHealthyMachine) { EXPECT_TRUE(diagnose(facts).empty()); }

TEST_F(Doctor, TellsTheCausesOfAMissingModuleApart) {
    facts.module.reset();
    expect_only(Finding::problem, "not loaded", "modprobe gpucrypt");
    facts.secure_boot = true;
    expect_only(Finding::problem, "Secure Boot", "mokutil --import");
    facts.module_installed = false;
    expect_only(Finding::problem, "not installed", "linux-headers-6.12.1-amd64");
}

TEST_F(Doctor, TellsTheCausesOfAMissingWorkerApart) {
    module().serving = 0;
    expect_only(Finding::problem, "No worker", "systemctl start gpucryptd@0");
    facts.gpu_obstacle = "no NVIDIA driver was found";
    EXPECT_THAT(diagnose(facts).at(0).remedy, HasSubstr("no NVIDIA driver"));
    facts.has_guest_port = true;
    expect_only(Finding::problem, "No worker", "gpucrypt-guest");
    module().last_end = "probe_failed";
    expect_only(Finding::problem, "self-test", "gpucrypt selftest");
    module().quarantine = true;
    expect_only(Finding::problem, "wrong result", "quarantine");
}

TEST_F(Doctor, NamesAFailedSelfTest) {
    module().drivers[1].selftest = "unknown";
    expect_only(Finding::problem, "gpu-cbc-aes has not passed", "dmesg");
}

TEST_F(Doctor, NamesAnotherProtocol) {
    module().protocol = 2;
    expect_only(Finding::problem, "protocol 2", "one release");
}

TEST_F(Doctor, NamesVolumesThatWereOpenedTooEarly) {
    facts.volumes.push_back({"other", "serpent-xts-plain64", 4096});
    module().drivers[0].transforms = 0;
    expect_only(Finding::problem, "cannot use it: home.", "cryptsetup refresh");
}

TEST_F(Doctor, CountsOneTransformForAllEssivVolumes) {
    facts.volumes = {{"a", "aes-cbc-essiv:sha256", 4096}, {"b", "aes-cbc-essiv:sha256", 4096}};
    expect_only(Finding::problem, "a, b", "cryptsetup refresh");
    module().drivers[1].transforms = 1;
    EXPECT_TRUE(diagnose(facts).empty());
}

TEST_F(Doctor, NotesSmallSectors) {
    facts.volumes[0].sector_bytes = 512;
    expect_only(Finding::note, "512-byte", "--sector-size 4096");
}

TEST_F(Doctor, NotesThatNewKernelsCloseAfAlg) {
    facts.kernel = "7.1.9";
    EXPECT_TRUE(diagnose(facts).empty());
    facts.kernel = "7.10.0";
    expect_only(Finding::note, "kcapi-enc", "gpucrypt selftest");
}

TEST(Volumes, ComeFromDmsetupsTables) {
    const auto volumes = parse_volumes(
        "my disk: 0 8 crypt aes-xts-plain64 :64:logon:k 0 8:1 32768 1 sector_size:4096\n"
        "swap: 0 8 crypt capi:cbc(aes)-plain 00 0 8:2 0\nNo devices found\n");
    ASSERT_EQ(volumes.size(), 2);
    EXPECT_EQ(volumes[0].name, "my disk");
    EXPECT_EQ(volumes[0].sector_bytes, 4096);
    EXPECT_EQ(volumes[1].cipher, "capi:cbc(aes)-plain");
    EXPECT_EQ(volumes[1].sector_bytes, 512);
}

}  // namespace
}  // namespace gpucrypt::cli
