// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/module/module_device.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "gpu_worker/module/quarantine.h"
#include "gpu_worker/support/program.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt {

std::string protocol_mismatch(u64 protocol) {
    return protocol == GPUCRYPT_PROTOCOL
               ? ""
               : fmt::format(
                     "the loaded module speaks protocol {} and this program {}: install one "
                     "release of both, and reboot",
                     protocol, GPUCRYPT_PROTOCOL);
}

ModuleDevice::ModuleDevice() : device_(::open("/dev/gpucrypt", O_RDWR | O_CLOEXEC)) {
    if (!device_ && (errno == ENOENT || errno == ENODEV || errno == ENXIO)) {
        fail("the gpucrypt module is not loaded: run 'modprobe gpucrypt'");
    }
    if (!device_ && (errno == EACCES || errno == EPERM)) {
        fail("no permission to open /dev/gpucrypt: run as root, with CAP_SYS_ADMIN");
    }
    checked(device_.get(), "open /dev/gpucrypt");
    // Without sysfs, the module's own check at the attach still stands.
    if (const auto protocol = read_text("/sys/class/misc/gpucrypt/protocol")) {
        if (const auto mismatch = protocol_mismatch(std::stoull(*protocol)); !mismatch.empty()) {
            throw Unsuitable(mismatch);
        }
    }
}

ModuleDevice::Answer ModuleDevice::attach(const Offer& offer, gpucrypt_memory memory, u64 address) {
    gpucrypt_attach request{};
    request.protocol = GPUCRYPT_PROTOCOL;
    request.algorithms = offer.algorithms;
    request.service = offer.service;
    request.memory = memory;
    request.address = address;
    request.size = offer.size;
    request.geometry = offer.geometry;
    request.numa_node = offer.numa_node;
    std::ranges::copy(offer.arena_id, request.arena_id);
    offer.engine.copy(request.engine, sizeof request.engine - 1);
    offer.device.copy(request.device, sizeof request.device - 1);
    offer.uuid.copy(request.uuid, sizeof request.uuid - 1);
    keep_quarantine(*this);
    if (::ioctl(descriptor(), GPUCRYPT_IOC_ATTACH, &request) == 0) {
        return Answer::attached;
    }
    const int error = errno;
    if (error == EAGAIN || error == EBUSY) {
        return Answer::later;
    }
    if (memory == GPUCRYPT_MEMORY_IVSHMEM && (error == ENXIO || error == EINVAL)) {
        return Answer::wrong_memory;
    }
    if (error == EKEYREJECTED) {
        throw Distrusted(
            fmt::format("{} gave a wrong result, and is in quarantine: run 'gpucrypt doctor'",
                        offer.uuid.empty() ? "this service or a GPU" : offer.uuid));
    }
    if (error == EPROTONOSUPPORT) {
        throw Unsuitable(protocol_mismatch(request.protocol));
    }
    if (error == EUSERS) {
        fail("the module has as many workers or services as it takes: stop one");
    }
    // The module's pin is a long-term one, which must first move pages out of such memory.
    if (memory == GPUCRYPT_MEMORY_USER && (error == ENOMEM || error == EFAULT)) {
        fail(
            "the module could not pin the arena ({}): either memory is short, or an NVIDIA driver "
            "before 550.67 has pinned it in movable or CMA memory; then upgrade the driver, or "
            "boot "
            "without movablecore=, kernelcore= and cma=",
            describe_errno(error));
    }
    fail("the module refused the arena: {}", describe_errno(error));
}

gpucrypt_event ModuleDevice::read_event() {
    gpucrypt_event event{};
    checked(::read(descriptor(), &event, sizeof event), "read /dev/gpucrypt");
    return event;
}

void ModuleDevice::leave() {
    checked(::ioctl(descriptor(), GPUCRYPT_IOC_LEAVE), "leave the module");
}

void ModuleDevice::detach() {
    checked(::ioctl(descriptor(), GPUCRYPT_IOC_DETACH), "detach from the module");
}

gpucrypt_usage ModuleDevice::usage() {
    gpucrypt_usage usage{};
    checked(::ioctl(descriptor(), GPUCRYPT_IOC_USAGE, &usage), "ask the module for its usage");
    return usage;
}

void ModuleDevice::announce_standby() {
    checked(::ioctl(descriptor(), GPUCRYPT_IOC_STANDBY), "tell the module of the standby");
}

void ModuleDevice::pause() { checked(::ioctl(descriptor(), GPUCRYPT_IOC_PAUSE), "pause"); }

void ModuleDevice::bypass(u64 sequence) {
    const int result = ::ioctl(descriptor(), GPUCRYPT_IOC_BYPASS, &sequence);
    if (result < 0 && errno == EBUSY) {
        fail("another 'gpucrypt bench' is running: wait for it");
    }
    checked(result, "switch a volume's path");
}

int ModuleDevice::selftest() {
    const int workers = ::ioctl(descriptor(), GPUCRYPT_IOC_SELFTEST);
    if (workers < 0 && errno == EIO) {
        fail("a worker failed the module's checks, or left during them: see 'gpucrypt status'");
    }
    return checked(workers, "run the module's checks");
}

std::optional<u32> ModuleDevice::set(const gpucrypt_setting& setting) {
    const int previous = ::ioctl(descriptor(), GPUCRYPT_IOC_SET, &setting);
    if (previous < 0 && errno == ESTALE) {
        return std::nullopt;
    }
    return checked(previous, "give a volume its setting");
}

void ModuleDevice::set_quarantine(const std::string& uuid, u32 check) {
    gpucrypt_finding finding{{}, check};
    uuid.copy(finding.uuid, sizeof finding.uuid - 1);
    checked(::ioctl(descriptor(), GPUCRYPT_IOC_QUARANTINE, &finding), "change the quarantine");
}

void report_end(u32 end) {
    if (end == GPUCRYPT_END_WRONG_RESULT || end == GPUCRYPT_END_PROBE_FAILED) {
        ModuleDevice device;
        keep_quarantine(device);
    }
    if (end == GPUCRYPT_END_WRONG_RESULT) {
        throw Distrusted("the module caught a wrong result: run 'gpucrypt doctor'");
    }
    if (end == GPUCRYPT_END_PROBE_FAILED) {
        throw Distrusted("the engine failed the module's known answers: run 'gpucrypt doctor'");
    }
    log("the module ended the attachment ({}); the CPU serves until the next",
        gpucrypt_end_name(end));
}

}  // namespace gpucrypt
