// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/support/machine.h"

#include <cpuid.h>

#include <array>

#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {

std::string cpu_name(const std::filesystem::path& root) {
    for (const std::string& line : split(read_text(root / "proc/cpuinfo").value_or(""), '\n')) {
        if (line.starts_with("model name")) {
            return trimmed(line.substr(line.find(':') + 1));
        }
    }
    return "unknown";
}

bool is_emulated_cpu() {
    constexpr unsigned hypervisor_leaf = 0x40000000;
    std::array<unsigned, 4> words{};
    __cpuid(hypervisor_leaf, words[0], words[1], words[2], words[3]);
    return std::string_view(reinterpret_cast<const char*>(&words[1]), 12) == "TCGTCGTCGTCG";
}

std::string gpu_link(std::size_t gpu, const std::filesystem::path& root) {
    // These are named by their PCI addresses, in whose order the GPUs are numbered.
    const auto gpus = list_folder(root / "proc/driver/nvidia/gpus");
    if (gpu >= gpus.size()) {
        return "";
    }
    const auto device = root / "sys/bus/pci/devices" / gpus[gpu].filename();
    const auto speed = read_text(device / "current_link_speed");
    const auto width = read_text(device / "current_link_width");
    return speed && width ? *speed + " x" + *width : "";
}

}  // namespace gpucrypt::cli
