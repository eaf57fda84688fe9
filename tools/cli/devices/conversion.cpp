// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/conversion.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu_worker/arena/operation.h"

namespace gpucrypt::cli {

std::string shell_word(const std::string& text) {
    const auto plain = [](u8 c) {
        return std::isalnum(c) != 0 || std::string_view("/._-:").find(c) != std::string_view::npos;
    };
    if (std::ranges::all_of(text, plain)) {
        return text;
    }
    std::string word = "'";
    for (const char c : text) {
        word += c == '\'' ? R"('\'')" : std::string(1, c);
    }
    return word + "'";
}

std::string cryptsetup(const std::string& action, const std::string& subject) {
    return fmt::format("\n    cryptsetup {} {}{}", action, subject.starts_with('-') ? "-- " : "",
                       shell_word(subject));
}

std::string xts_alternative(const Volume& volume) {
    const auto has_integrity = [](const std::string& option) {
        return option.starts_with("integrity:");
    };
    if (!volume.kind.starts_with("LUKS") || std::ranges::any_of(volume.options, has_integrity)) {
        return "";
    }
    const std::string algorithm = algorithm_in(volume.cipher);
    for (const CipherId cipher : other_ciphers) {
        if (algorithm.ends_with(fmt::format("-{}", name_of(cipher))) &&
            (!algorithm.starts_with("xts-") || !why_unforeseeable(volume).empty())) {
            return fmt::format("{}-xts-plain64", name_of(cipher));
        }
    }
    return "";
}

// cryptsetup takes its own defaults for whatever it is not given.
std::string how_to_convert(const Volume& volume) {
    const Header& header = volume.header.value();
    const auto reencrypt = [&](const std::string& cipher, u64 key_bytes) {
        const std::string sectors =
            header.version == 1 ? "" : fmt::format(" --sector-size {}", header.sector_bytes);
        return cryptsetup(fmt::format("reencrypt --cipher {} --key-size {}{}", shell_word(cipher),
                                      8 * key_bytes, sectors),
                          header.path);
    };
    const std::string cipher = xts_alternative(volume);
    return fmt::format(
        "Back it up and close it. This rewrites all of it, which can take hours, and {}. It gets a "
        "new key, so you need the passphrase of every key slot, and older backups of the header no "
        "longer fit:{}\n  The way back:{}",
        header.version == 1 ? "a crash or a power cut meanwhile can destroy it"
                            : "must be resumed with the same command after a crash",
        reencrypt(cipher, cipher.starts_with("sm4") ? 32 : 64),
        reencrypt(volume.cipher, volume.key_bytes));
}

}  // namespace gpucrypt::cli
