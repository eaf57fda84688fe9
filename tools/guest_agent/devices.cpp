// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/guest_agent/devices.h"

#include <fcntl.h>

#include "gpu_worker/guest/protocol.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::guest {

UniqueFd open_port() {
    for (const auto& port : list_folder("/sys/class/virtio-ports")) {
        if (read_text(port / "name") == port_name) {
            const std::string path = "/dev" / port.filename();
            UniqueFd stream(::open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
            if (!stream && errno == EBUSY) {
                fail("another process has {} open: stop the other gpucrypt-guest", path);
            }
            checked(stream.get(), "open " + path);
            return stream;
        }
    }
    fail("no virtio-serial port is named {}: add it to the VM as gpucrypt-guest(8) shows",
         port_name);
}

std::vector<u64> ivshmem_addresses() {
    std::vector<u64> addresses;
    for (const auto& device : list_folder("/sys/bus/pci/devices")) {
        if (read_text(device / "vendor") == "0x1af4" && read_text(device / "device") == "0x1110") {
            // domain:bus:slot.function
            const auto fields = split(device.filename().string(), ':');
            const auto hex = [](const std::string& text) { return std::stoul(text, nullptr, 16); };
            addresses.push_back(hex(fields.at(0)) << 16 | hex(fields.at(1)) << 8 |
                                hex(fields.at(2)) << 3 | hex(split(fields.at(2), '.').at(1)));
        }
    }
    if (addresses.empty()) {
        fail("there is no ivshmem device: add one to the VM as gpucrypt-guest(8) shows");
    }
    return addresses;
}

}  // namespace gpucrypt::guest
