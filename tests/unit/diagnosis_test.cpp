// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/doctor/diagnosis.h"

#include <gmock/gmock.h>

#include <fstream>
#include <functional>

#include "tools/cli/support/platform.h"

namespace gpucrypt::cli {
namespace {

using testing::HasSubstr;

class Doctor : public testing::Test {
protected:
    Doctor() {
        facts.module = Snapshot{};
        facts.kernel = "6.12.1-amd64";
        facts.module_installed = true;
        facts.storage.volumes_known = true;
        facts.storage.volumes = {{"home", "aes-xts-plain64", 4096}};
        facts.storage.volumes[0].binding = Binding{};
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

    /// Makes `home` a LUKS2 volume with 512-byte sectors that could have larger ones.
    Volume& offloaded_small_sectors() {
        Volume& volume = facts.storage.volumes[0];
        volume = {"home", "aes-xts-plain64", 512, 1 << 20, {}, true, "8:1", "LUKS2"};
        volume.binding = Binding{"xts-aes", "auto", {{"bytes_offloaded", 9}, {"bytes_cpu", 9}}};
        volume.header = Header{"/dev/sda1", 2, volume.cipher};
        volume.physical_block_bytes = 4096;
        volume.file_system = "ext4";
        return volume;
    }

    Facts facts;
};

TEST_F(Doctor, FindsNothingOnAHealthyMachine) { EXPECT_TRUE(diagnose(facts).empty()); }

TEST_F(Doctor, TellsTheCausesOfAMissingModuleApart) {
    facts.module.reset();
    expect_only(Finding::problem, "not loaded", "modprobe gpucrypt");
    facts.secure_boot = true;
    facts.dkms_certificate = "/my/key.der";
    expect_only(Finding::problem, "Secure Boot", "mokutil --import /my/key.der");
    facts.kept_out = true;
    expect_only(Finding::problem, "kept out", "blacklist");
    facts.module_installed = false;
    expect_only(Finding::problem, "not installed", "headers of Linux 6.12.1-amd64");
    facts.fips = true;
    expect_only(Finding::problem, "FIPS mode", "on the CPU");
    facts.platform_limit = "This is WSL.";
    expect_only(Finding::problem, "WSL", "on the hardware");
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
}

TEST_F(Doctor, SaysWhichGpuIsFaultyAndWhetherAnythingGotOut) {
    module().serving = 0;
    facts.faulty_gpus = {{"GPU-1", "input_sum", "serpent-encrypt", "home"}};
    expect_only(Finding::problem,
                "GPU-1 gave a wrong result in serpent-encrypt for the volume home, "
                "which the check input_sum found. Nothing wrong",
                "gpucrypt quarantine --clear");
    facts.faulty_gpus[0].check = "sample";
    expect_only(Finding::problem, "may have reached a disk", "backup");
    facts.has_guest_port = true;
    expect_only(Finding::problem, "GPU-1", "--thorough' on the host");
}

TEST(Platform, IsKnownByItsFiles) {
    namespace fs = std::filesystem;
    const fs::path root = fs::path(testing::TempDir()) / ("platform." + std::to_string(::getpid()));
    const auto add = [&](const char* name, const char* text) {
        fs::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text;
    };
    add("etc/dkms/framework.conf", "# mok_certificate=/not/this\n");
    EXPECT_EQ(dkms_certificate(root), "/var/lib/dkms/mok.pub");
    add("var/lib/shim-signed/mok/MOK.der", "");
    EXPECT_EQ(dkms_certificate(root), "/var/lib/shim-signed/mok/MOK.der");
    add("etc/dkms/framework.conf.d/mine.conf", "mok_certificate=\"/root/mine.der\"\n");
    EXPECT_EQ(dkms_certificate(root), "/root/mine.der");

    EXPECT_EQ(platform_limit(root), "");
    add("run/.containerenv", "");
    EXPECT_THAT(platform_limit(root), HasSubstr("container"));
    add("proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2\n");
    EXPECT_THAT(platform_limit(root), HasSubstr("WSL"));
    fs::remove_all(root);
}

TEST_F(Doctor, NamesAFailedSelfTest) {
    module().drivers[1].selftest = "unknown";
    expect_only(Finding::problem, "gpu-cbc-aes has not passed", "dmesg");
}

TEST_F(Doctor, NamesAnotherProtocol) {
    module().protocol = 1;
    module().serving = 0;
    facts.storage.volumes[0].binding.reset();
    facts.storage.volumes[0].why_unknown = "the module is of another release";
    expect_only(Finding::problem, "protocol 1", "one release");
}

TEST_F(Doctor, NamesVolumesThatWereOpenedTooEarly) {
    facts.storage.volumes.push_back({"other", "serpent-xts-plain64", 4096});
    facts.storage.volumes[0].binding.reset();
    expect_only(Finding::problem, "cannot use it: home.", "Close home and open it as before");
}

TEST_F(Doctor, AccusesOnlyTheEssivVolumeThatLacksOurDriver) {
    facts.storage.volumes = {{"a", "aes-cbc-essiv:sha256", 4096},
                             {"b", "aes-cbc-essiv:sha256", 4096}};
    facts.storage.volumes[0].binding = Binding{};
    expect_only(Finding::problem, "use it: b.", "Close b");
    facts.storage.volumes[1].why_unknown = "it has had no I/O yet";
    EXPECT_TRUE(diagnose(facts).empty());
}

TEST_F(Doctor, CallsAKernelThatIsNotRecognisedAProblem) {
    facts.storage.volumes = {{"a", "aes-xts-plain64", 4096}};
    facts.storage.volumes[0].unrecognised = true;
    module().counters["cpu_unrecognised"] = 8;
    expect_only(Finding::problem, "does not recognise this kernel's dm-crypt", "later gpucrypt");
}

TEST_F(Doctor, TellsGrowingTimeOutsFromOldOnes) {
    module().counters["timeouts"] = 3;
    module().since_timeout = 20;
    expect_only(Finding::problem, "growing: 3", "timeout_ms");
    module().since_timeout = 86400;
    expect_only(Finding::note, "86400 s ago", "Xid");
}

TEST_F(Doctor, NamesAStalledWorker) {
    facts.stopped_workers = {42};
    expect_only(Finding::problem, "stalled", "kill -CONT 42");
    facts.stopped_workers.clear();
    module().serving = 0;
    module().last_end = "timeout";
    expect_only(Finding::problem, "stalled and has not come back", "restart");
}

TEST_F(Doctor, NotesANeverThatMatchesNoVolume) {
    module().holds = {"'hoem never' matches nothing"};
    expect_only(Finding::note, "hoem never", "the encrypted volume itself");
    facts.storage.volumes[0].binding = Binding{"xts-aes", "unset", {}};
    expect_only(Finding::problem, "hoem never", "the encrypted volume itself");
}

TEST_F(Doctor, GivesARefreshWithEveryFlagAndTheNameAsOneWord) {
    Volume& volume = offloaded_small_sectors();
    volume.binding.reset();
    volume.name = "it's $HOME";
    volume.options = {"allow_discards", "no_read_workqueue"};
    volume.key_in_keyring = false;
    expect_only(Finding::problem, "cannot use it",
                "\n    cryptsetup refresh --disable-keyring --allow-discards "
                R"(--perf-no_read_workqueue 'it'\''s $HOME')");
    volume.options.emplace_back("a_flag_from_the_future");
    EXPECT_THAT(diagnose(facts).at(0).remedy, testing::Not(HasSubstr("cryptsetup")));
}

TEST_F(Doctor, AdvisesLargerSectorsWithTheWayBack) {
    offloaded_small_sectors().options = {"allow_discards"};
    expect_only(Finding::note, "512-byte",
                "\n    [ \"$(blkid -p -s BLOCK_SIZE -o value /dev/mapper/home)\" = 4096 ] && "
                "cryptsetup reencrypt --sector-size 4096 /dev/sda1"
                "\n    cryptsetup refresh --allow-discards home\n  The way back:"
                "\n    cryptsetup reencrypt --sector-size 512 /dev/sda1");
}

TEST_F(Doctor, KeepsQuietAboutSectorsUnlessSafeAndUseful) {
    const std::vector<std::function<void(Volume&)>> objections = {
        [](Volume& v) { v.kind = "LUKS1"; },
        [](Volume& v) { v.header.reset(); },
        [](Volume& v) { v.bytes += 512; },
        [](Volume& v) { v.options = {"integrity:32:aead"}; },
        [](Volume& v) { v.physical_block_bytes = 512; },
        [](Volume& v) { v.file_system = "LVM2_member"; },
        [](Volume& v) {
            v.binding = Binding{"xts-aes", "auto", {{"bytes_cpu", 9}}};
        }};
    for (const auto& objection : objections) {
        objection(offloaded_small_sectors());
        EXPECT_TRUE(diagnose(facts).empty()) << "objection " << &objection - objections.data();
    }
}

TEST_F(Doctor, NeverAdvisesReencryptingADetachedHeaderByItself) {
    facts.storage.headers = {{"/dev/sdb", 2, "capi:gpu-xts-sm4-plain64", 512, false, "", 32}};
    expect_only(Finding::problem, "/dev/sdb",
                "--cipher sm4-xts-plain64 --key-size 256 --sector-size 512 /dev/sdb");
    facts.storage.headers[0].detached = true;
    expect_only(Finding::problem, "/dev/sdb", "do not re-encrypt it by itself");
}

TEST_F(Doctor, GivesNoCommandForADriverInsideATemplate) {
    facts.storage.headers = {{"/dev/sdb", 2, "capi:xts(gpu-ecb-aes)-plain64", 512, false, "", 64}};
    expect_only(Finding::problem, "/dev/sdb", "volumes.md");
    EXPECT_THAT(diagnose(facts).at(0).remedy, testing::Not(HasSubstr("cryptsetup")));
}

TEST_F(Doctor, NamesAnInitramfsThatLacksTheModule) {
    facts.bare_initramfs = "/boot/initramfs-linux.img";
    expect_only(Finding::problem, "initramfs-linux.img lacks the module", "HOOKS");
}

TEST_F(Doctor, NamesDevicesThatDoNotAnswer) {
    facts.storage.silent = {"/dev/dm-0"};
    expect_only(Finding::problem, "did not answer: /dev/dm-0", "dmesg");
}

TEST_F(Doctor, FindsNoFaultWithAWorkerOnStandby) {
    module().serving = 0;
    module().standby = 1;
    expect_only(Finding::note, "standby", "--release-after 0");
    module().last_end = "paused";
    expect_only(Finding::note, "after a pause", "None is needed");
}

TEST_F(Doctor, NotesThatNewKernelsCloseAfAlg) {
    facts.kernel = "7.1.9";
    EXPECT_TRUE(diagnose(facts).empty());
    facts.kernel = "7.10.0";
    expect_only(Finding::note, "kcapi-enc", "gpucrypt selftest");
}

}  // namespace
}  // namespace gpucrypt::cli
