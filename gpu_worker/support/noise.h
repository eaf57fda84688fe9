// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Repeatable test data, made faster than any cipher here can take it.
#pragma once

#include <cstring>
#include <span>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt {

inline void fill_with_noise(std::span<u8> bytes, u64 seed) {
    const auto word = [seed](u64 offset) {
        const u64 mixed = (seed * 0x2545f4914f6cdd1d + offset + 1) * 0x9e3779b97f4a7c15;
        return (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
    };
    std::size_t at = 0;
    for (; at + sizeof(u64) <= bytes.size(); at += sizeof(u64)) {
        const u64 value = word(at);
        std::memcpy(&bytes[at], &value, sizeof value);
    }
    for (; at < bytes.size(); ++at) {
        bytes[at] = word(at) >> 56;
    }
}

}  // namespace gpucrypt
