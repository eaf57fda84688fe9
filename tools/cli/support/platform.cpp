// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/support/platform.h"

#include <algorithm>

#include "gpu_worker/config/config_lines.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {

std::string platform_limit(const std::filesystem::path& root) {
    const auto has = [&](const char* file) { return read_text(root / file).has_value(); };
    const std::string release = read_text(root / "proc/sys/kernel/osrelease").value_or("");
    if (lower_case(release).find("microsoft") != std::string::npos) {
        return "This is WSL. gpucrypt cannot speed up Windows's volumes, and DKMS cannot build its "
               "module for Microsoft's kernel.";
    }
    const auto signs = {".dockerenv", "run/.containerenv", "run/systemd/container"};
    return std::ranges::any_of(signs, has)
               ? "This is a container. The module and its worker must be installed on the host, "
                 "and then serve the container's volumes too."
               : "";
}

std::string dkms_certificate(const std::filesystem::path& root) {
    constexpr std::string_view setting = "mok_certificate=";
    // Ubuntu's DKMS uses the key that its installer enrols.
    const char* ubuntu = "var/lib/shim-signed/mok/MOK.der";
    std::error_code hidden;
    std::string path = std::filesystem::exists(root / ubuntu, hidden) ? std::string("/") + ubuntu
                                                                      : "/var/lib/dkms/mok.pub";
    auto files = list_folder(root / "etc/dkms/framework.conf.d");
    files.insert(files.begin(), root / "etc/dkms/framework.conf");
    for (const auto& file : files) {
        for (const Line& line : lines_of(read_text(file).value_or(""))) {
            if (file.extension() == ".conf" && line.text.starts_with(setting)) {
                path = unquoted(line.text.substr(setting.size()));
            }
        }
    }
    return path;
}

}  // namespace gpucrypt::cli
