// SPDX-License-Identifier: GPL-2.0-only OR MIT
// VeraCrypt mounts a small FUSE file system for each open volume. Its file `control` describes the
// volume. Where dm-crypt is not used, its file `volume` has the plaintext, under a loop device.
#pragma once

#include <filesystem>
#include <string>

namespace gpucrypt::cli {

/// The texts are empty if `control` cannot be read, as by another user.
struct FuseVolume {
    std::string container;
    std::string encryption;  ///< Such as Kuznyechik-AES.
    bool protects_hidden = false;

    /// Why VeraCrypt does not use dm-crypt for it.
    [[nodiscard]] std::string reason() const;
};

bool is_veracrypt_folder(const std::filesystem::path& folder);

/// Whether a loop device with this file is one of VeraCrypt's.
inline bool is_veracrypt_file(const std::filesystem::path& file) {
    return file.filename() == "volume" && is_veracrypt_folder(file.parent_path());
}

/// For such a file. Call it before any thread starts.
FuseVolume read_fuse_volume(const std::filesystem::path& file);

FuseVolume parse_veracrypt_control(std::string_view bytes);

}  // namespace gpucrypt::cli
