// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Makes calls of the parity service, for its benchmark and its tests.
#pragma once

#include <bit>

#include "examples/parity/service.h"
#include "gpu_worker/sdk/engine.h"
#include "gpu_worker/selftest/loopback.h"

namespace gpucrypt {

inline ThirdPartyEngine parity_engine(const EngineOptions& options) {
    return {GPUCRYPT_PARITY_NAME, GPUCRYPT_PARITY_VERSION, options, parity::make_service};
}

/// `coefficients` has two for each block.
inline Call parity_call(std::span<const u8> blocks, std::span<const u8> coefficients, u8 sums = 2,
                        bool check = false) {
    const auto count = static_cast<u8>(coefficients.size() / 2);
    const gpucrypt_parity shape{static_cast<u32>(blocks.size() / count), count, sums, check, 0, {}};
    Call call{std::bit_cast<Iv>(shape), Bytes(gpucrypt_parity_input_bytes(shape)),
              Bytes(gpucrypt_parity_output_bytes(shape))};
    std::ranges::copy(coefficients, std::ranges::copy(blocks, call.input.begin()).out);
    return call;
}

/// Those that give RAID 6's P and Q.
inline Bytes pq_coefficients(u32 blocks) {
    Bytes coefficients;
    for (u8 power = 1; blocks-- != 0; power = power << 1 ^ (power >> 7) * 0x1d) {
        coefficients.insert(coefficients.end(), {1, power});
    }
    return coefficients;
}

}  // namespace gpucrypt
