// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/veracrypt.h"

#include <cstring>

#include "gpu_worker/support/text.h"
#include "tools/cli/support/queries.h"

namespace gpucrypt::cli {
namespace {

// `control` has a name and then a value for each field. A number is its size in 8 bytes and then
// itself, both big-endian. A text is such a number, its size, and then characters with a final
// zero: bytes in a name, and wchar_t in a value.

std::string big_endian(std::uint64_t number) {
    std::string bytes(8, '\0');
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, number >>= 8) {
        *byte = static_cast<char>(number);
    }
    return bytes;
}

/// From the field's value on. Empty if there is no such field.
std::string_view value_of(std::string_view bytes, const std::string& name) {
    const std::string label = big_endian(name.size() + 1) + name + '\0';
    const std::size_t at = bytes.find(label);
    return at == std::string::npos ? "" : bytes.substr(at + label.size());
}

std::string text_of(std::string_view bytes, const std::string& name) try {
    const std::string_view value = value_of(bytes, name);
    std::u32string text;
    char32_t letter = 0;
    for (std::size_t at = 16; at + sizeof letter <= value.size(); at += sizeof letter) {
        std::memcpy(&letter, &value[at], sizeof letter);
        if (letter == 0) {
            return std::filesystem::path(text).string();
        }
        text += letter;
    }
    return "";
} catch (const std::system_error&) {
    return "";  // It is not Unicode.
}

}  // namespace

std::string FuseVolume::reason() const {
    if (encryption.empty()) {
        return "VeraCrypt serves it through FUSE, and does not tell this user why";
    }
    if (encryption.find("Kuznyechik") != std::string::npos) {
        return "Linux has no Kuznyechik, so VeraCrypt encrypts it by itself";
    }
    return protects_hidden ? "VeraCrypt encrypts it by itself while it protects a hidden volume"
                           : "VeraCrypt is told not to use the kernel's cryptographic services";
}

bool is_veracrypt_folder(const std::filesystem::path& folder) {
    return folder.filename().string().starts_with(".veracrypt_aux_mnt");
}

FuseVolume parse_veracrypt_control(std::string_view bytes) {
    const std::string hidden_volume_protected = big_endian(4) + big_endian(2).substr(4);
    return {text_of(bytes, "Path"), text_of(bytes, "EncryptionAlgorithmName"),
            value_of(bytes, "Protection").starts_with(hidden_volume_protected)};
}

FuseVolume read_fuse_volume(const std::filesystem::path& file) {
    // A VeraCrypt that is stuck must not hold us up, and above all not each time that we ask.
    constexpr std::chrono::seconds patience{5};
    static std::map<std::filesystem::path, bool> stuck;
    const Query read = [&] { return read_text(file.parent_path() / "control"); };
    const Answer answer = stuck[file] ? Answer() : run_queries({read}, patience).front();
    stuck[file] |= answer.late;
    return parse_veracrypt_control(answer.text.value_or(""));
}

}  // namespace gpucrypt::cli
