// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The 16-byte block, and the few primitives that differ between a GPU and the host.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define GPUCRYPT_INLINE __host__ __device__ __forceinline__
#else
#define GPUCRYPT_INLINE inline __attribute__((always_inline))
#endif

// An array that is indexed at run time would leave the registers for device memory.
#ifdef __CUDA_ARCH__
#define GPUCRYPT_UNROLL _Pragma("unroll")
#define GPUCRYPT_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define GPUCRYPT_UNROLL
#define GPUCRYPT_NO_UNROLL
#else
#define GPUCRYPT_UNROLL _Pragma("GCC unroll 4")
#define GPUCRYPT_NO_UNROLL
#endif

namespace gpucrypt {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

GPUCRYPT_INLINE constexpr u32 min(u32 a, u32 b) { return a < b ? a : b; }
GPUCRYPT_INLINE constexpr u32 divide_up(u32 a, u32 b) { return (a + b - 1) / b; }

inline constexpr u32 block_bytes = 16;

/// Four little-endian words. For AES each is a column of the state.
struct alignas(block_bytes) Block {
    u32 w[4];
};

GPUCRYPT_INLINE Block operator^(const Block& a, const Block& b) {
    return {{a.w[0] ^ b.w[0], a.w[1] ^ b.w[1], a.w[2] ^ b.w[2], a.w[3] ^ b.w[3]}};
}

GPUCRYPT_INLINE Block operator&(const Block& a, const Block& b) {
    return {{a.w[0] & b.w[0], a.w[1] & b.w[1], a.w[2] & b.w[2], a.w[3] & b.w[3]}};
}

/// A mask for the first `count` bytes.
GPUCRYPT_INLINE Block first_bytes(u32 count) {
    const auto word = [count](u32 start) {
        return static_cast<u32>((u64{1} << 8 * (min(count, start + 4) - min(count, start))) - 1);
    };
    return {{word(0), word(4), word(8), word(12)}};
}

/// Each hex digit of `Selector` picks one of the eight bytes of `high`:`low`.
template <u32 Selector>
GPUCRYPT_INLINE u32 permute(u32 low, u32 high) {
#ifdef __CUDA_ARCH__
    return __byte_perm(low, high, Selector);
#else
    const auto pick = [&](u32 place) {
        const u32 from = Selector >> 4 * place & 7;
        return ((from < 4 ? low : high) >> 8 * (from % 4) & 0xff) << 8 * place;
    };
    return pick(0) | pick(1) | pick(2) | pick(3);
#endif
}

template <u32 Bits>
GPUCRYPT_INLINE constexpr u32 rotate_left(u32 word) {
    return word << Bits | word >> (32 - Bits);
}

template <u32 Bits>
GPUCRYPT_INLINE constexpr u32 rotate_right(u32 word) {
    return rotate_left<32 - Bits>(word);
}

GPUCRYPT_INLINE u32 swap_bytes(u32 word) { return permute<0x0123>(word, 0); }

/// Reverses the bytes of each word.
GPUCRYPT_INLINE Block swap_bytes(const Block& block) {
    return {{swap_bytes(block.w[0]), swap_bytes(block.w[1]), swap_bytes(block.w[2]),
             swap_bytes(block.w[3])}};
}

/// Converts between a big-endian block and a number whose lowest word comes first.
GPUCRYPT_INLINE Block reverse_bytes(const Block& block) {
    return swap_bytes(Block{{block.w[3], block.w[2], block.w[1], block.w[0]}});
}

// The loads go past the GPU's caches, since the host rewrites buffers while a kernel runs.

GPUCRYPT_INLINE Block load_block(const u8* from) {
    Block block;
#ifdef __CUDA_ARCH__
    asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(block.w[0]), "=r"(block.w[1]), "=r"(block.w[2]), "=r"(block.w[3])
                 : "l"(from)
                 : "memory");
#else
    std::memcpy(&block, from, sizeof block);
#endif
    return block;
}

template <class Word>
GPUCRYPT_INLINE Word load_word(const void* from) {
    return *static_cast<const volatile Word*>(from);
}

GPUCRYPT_INLINE void store_block(u8* to, const Block& block) {
#ifdef __CUDA_ARCH__
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};"
                 :
                 : "l"(to), "r"(block.w[0]), "r"(block.w[1]), "r"(block.w[2]), "r"(block.w[3])
                 : "memory");
#else
    std::memcpy(to, &block, sizeof block);
#endif
}

}  // namespace gpucrypt
