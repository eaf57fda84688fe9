// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <sys/ioctl.h>

#include <algorithm>
#include <functional>

#include "gpu_worker/module/module_device.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {
namespace {

using Request = gpucrypt_attach;

void expect(const char* what, int wanted, long result) {
    const int error = result < 0 ? errno : 0;
    if (error != wanted) {
        fail("{}: '{}', not '{}'", what, describe_errno(error), describe_errno(wanted));
    }
}

struct Fault {
    const char* what;
    int error;
    std::function<void(Request&)> apply;
};

void offer_only(Request& request, const gpucrypt_service_id& service) {
    request.algorithms = 0;
    request.service = service;
}

const Fault faults[] = {
    {"another protocol", EPROTONOSUPPORT, [](Request& r) { r.protocol = 99; }},
    {"a reserved word", EINVAL, [](Request& r) { r.geometry.reserved = 1; }},
    {"a service beside ciphers", EINVAL,
     [](Request& r) {
         r.service = {1, "mine"};
     }},
    {"a service with no name", EINVAL,
     [](Request& r) {
         offer_only(r, {1, ""});
     }},
    {"a service with no version", EINVAL,
     [](Request& r) {
         offer_only(r, {0, "mine"});
     }},
    {"a name with a space", EINVAL,
     [](Request& r) {
         offer_only(r, {1, "a b"});
     }},
    {"an offer of nothing", EINVAL, [](Request& r) { r.algorithms = 0; }},
    {"an unknown algorithm", EINVAL, [](Request& r) { r.algorithms |= 1ULL << 63; }},
    {"no UUID", EINVAL, [](Request& r) { r.uuid[0] = 0; }},
    {"a UUID with a slash", EINVAL, [](Request& r) { r.uuid[1] = '/'; }},
    {"a UUID with no end", EINVAL, [](Request& r) { std::ranges::fill(r.uuid, 'x'); }},
    {"no rings", EINVAL, [](Request& r) { r.geometry.ring_count = 0; }},
    {"too many rings", EINVAL, [](Request& r) { r.geometry.ring_count = ~0U, r.size = ~0ULL; }},
    {"an odd depth", EINVAL, [](Request& r) { r.geometry.ring_depth = 3; }},
    {"a short arena", EINVAL, [](Request& r) { --r.size; }},
    {"a misaligned arena", EINVAL, [](Request& r) { r.address += 64; }},
    {"an unknown kind of memory", EINVAL, [](Request& r) { r.memory = 7; }},
    {"an unmapped arena", EFAULT, [](Request& r) { r.address = 1 << 16; }},
    {"a kernel address", EFAULT, [](Request& r) { r.address = 0xffff888000000000; }},
    {"another arena's id", ENXIO, [](Request& r) { r.arena_id[0] ^= 1; }},
    {"a PCI device that is no ivshmem", ENODEV,
     [](Request& r) { r.memory = GPUCRYPT_MEMORY_IVSHMEM, r.address = 0; }},
};

}  // namespace

void bad_attach(const Arguments& /*arguments*/) {
    Arena arena({1, 4, 4, 0}, -1);
    Request good{};
    good.protocol = GPUCRYPT_PROTOCOL;
    good.algorithms = GPUCRYPT_ALL_ALGORITHMS;
    good.uuid[0] = 'x';
    good.address = reinterpret_cast<u64>(arena.bytes().data());
    good.size = arena.bytes().size();
    good.geometry = arena.geometry();
    std::ranges::copy(arena.stamp(), good.arena_id);
    arena.bytes().back() = 42;

    const ModuleDevice device;
    const int file = device.descriptor();
    for (const Fault& fault : faults) {
        Request request = good;
        fault.apply(request);
        expect(fault.what, fault.error, ::ioctl(file, GPUCRYPT_IOC_ATTACH, &request));
        if (request.protocol != GPUCRYPT_PROTOCOL || arena.bytes().back() != 42) {
            fail("{}: the module kept its protocol to itself, or wrote to the arena", fault.what);
        }
    }
    gpucrypt_event event{};
    expect("no request", EFAULT, ::ioctl(file, GPUCRYPT_IOC_ATTACH, nullptr));
    expect("an unknown ioctl", ENOTTY, ::ioctl(file, _IO(GPUCRYPT_IOC_TYPE, 0x7f)));
    expect("an early detach", ENOTCONN, ::ioctl(file, GPUCRYPT_IOC_DETACH));
    expect("an early read", ENOTCONN, ::read(file, &event, sizeof event));
    expect("a good request", 0, ::ioctl(file, GPUCRYPT_IOC_ATTACH, &good));
    expect("standby while attached", EBUSY, ::ioctl(file, GPUCRYPT_IOC_STANDBY));
    expect("usage to nowhere", EFAULT, ::ioctl(file, GPUCRYPT_IOC_USAGE, nullptr));
    expect("a second attach", EBUSY, ::ioctl(file, GPUCRYPT_IOC_ATTACH, &good));
    const ModuleDevice other;
    expect("the same arena twice", EBUSY, ::ioctl(other.descriptor(), GPUCRYPT_IOC_ATTACH, &good));
}

}  // namespace gpucrypt::test
