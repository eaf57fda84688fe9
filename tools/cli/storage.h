/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
// What `gpucrypt doctor` finds out about dm-crypt's volumes and LUKS headers.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::cli {

struct Header {
    std::string path;
    int version = 2;
    std::string cipher;
    u64 sector_bytes = 512;
    bool detached = false;  ///< The data is elsewhere, as it is for a backup of a header too.
    std::string uuid{};     ///< Without its dashes.
};

struct Volume {
    // From dm-crypt's table.
    std::string name;
    std::string cipher;
    u64 sector_bytes = 512;
    u64 bytes = 0;
    std::vector<std::string> options{};  ///< All but the sector size.
    bool key_in_keyring = false;
    std::string device_number{};  ///< Of the device below.

    std::string kind{};  ///< As cryptsetup labels it: LUKS1, LUKS2, PLAIN and so on.
    std::string uuid{};  ///< Of the header that opened it.
    /// On the device below. None while a re-encryption has the volume in several parts.
    std::optional<Header> header{};
    u64 physical_block_bytes = 512;
    std::string file_system{};  ///< Directly on it, if it has 512-byte sectors.
    u64 file_system_unit = 0;   ///< The least that the file system reads or writes.
};

struct Storage {
    bool volumes_known = false;  ///< Listing them takes root, and dmsetup.
    std::vector<Volume> volumes;
    std::vector<Header> headers;
    std::vector<std::string> silent;  ///< What did not answer in time.
};

/// `files` are looked at besides the block devices. It returns even if I/O is stuck.
Storage survey_storage(const std::vector<std::string>& files);

/// Takes the output of `dmsetup table --target crypt`.
std::vector<Volume> parse_volumes(const std::string& tables);

/// Nothing unless the device or file starts with a LUKS header.
std::optional<Header> read_header(const std::filesystem::path& path);

}  // namespace gpucrypt::cli
