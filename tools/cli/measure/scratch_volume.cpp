// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/measure/scratch_volume.h"

#include <numeric>

#include "crypto_provider/uapi/gpucrypt.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/devices/mapper.h"

namespace gpucrypt::cli {

ScratchVolume::ScratchVolume(const Cascade& cascade) {
    constexpr u64 sectors = u64{1} << 24;
    static int made = 0;
    const auto add = [&](const char* target, const std::string& parameters) {
        auto [device, file] = create_temporary_device(
            fmt::format("gpucrypt-bench-{}-{}", ::getpid(), made++), sectors, target, parameters);
        files_.push_back(std::move(file));
        return device;
    };
    Device below = add("zero", "");
    for (const std::string& cipher : cascade) {
        // See gpucrypt_key_is_public().
        Bytes key(cipher == "sm4" ? 32 : 64);
        std::iota(key.begin(), key.end(), 0);
        below = add("crypt",
                    fmt::format("{}-xts-plain64 {} 0 {} 0", cipher, to_hex(key), below.number));
        layers_.push_back(below);
    }
}

}  // namespace gpucrypt::cli
