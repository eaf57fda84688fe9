// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Serpent's 4-bit S-boxes, as circuits that work on 32 of them at once. A gate is any function of
// three words, which is one instruction on a GPU. The circuits come from a random greedy search;
// the compiler checks each against the specification's table.
#pragma once

#include <utility>

#include "ctr_xts_kernels/block.h"

namespace gpucrypt::serpent {

inline constexpr u32 box_count = 8;
inline constexpr u32 most_gates = 8;

/// Wires 0 to 3 are the input's words, and gate N drives wire 4 + N. A gate's first three digits
/// are the wires a, b and c. Bit 4a + 2b + c of its last two is its result.
struct Circuit {
    u32 outputs[4];
    u32 gates[most_gates];
};

/// S0 to S7, and then their inverses.
inline constexpr Circuit circuits[2 * box_count] = {
    {{8, 9, 10, 6}, {0x310'b8, 0x013'36, 0x520'3c, 0x642'ac, 0x730'69, 0x842'96, 0x985'a9}},
    {{8, 9, 10, 6}, {0x013'd8, 0x240'e2, 0x531'69, 0x201'd2, 0x764'47, 0x764'96, 0x730'c3}},
    {{5, 9, 10, 7}, {0x203'6a, 0x421'96, 0x143'0c, 0x650'69, 0x410'36, 0x874'59, 0x874'9a}},
    {{10, 8, 6, 11},
     {0x321'c6, 0x104'da, 0x530'96, 0x340'86, 0x750'b4, 0x310'72, 0x986'b4, 0x964'6a}},
    {{5, 11, 9, 7},
     {0x031'24, 0x421'69, 0x153'0c, 0x630'69, 0x501'b6, 0x863'2d, 0x512'36, 0xa70'87}},
    {{5, 7, 11, 9},
     {0x310'7e, 0x420'69, 0x503'9c, 0x610'3c, 0x253'56, 0x861'e1, 0x153'16, 0xa60'e1}},
    {{7, 5, 9, 11},
     {0x132'96, 0x430'4b, 0x024'9e, 0x643'2f, 0x305'e4, 0x871'96, 0x538'7a, 0xa96'1a}},
    {{9, 7, 11, 5},
     {0x021'd6, 0x430'78, 0x310'52, 0x652'1e, 0x263'ac, 0x841'79, 0x290'76, 0xa64'68}},
    {{7, 11, 5, 9},
     {0x130'9c, 0x420'69, 0x421'9e, 0x640'4f, 0x410'b2, 0x872'96, 0x892'74, 0xa10'e1}},
    {{8, 9, 10, 6}, {0x031'd2, 0x341'96, 0x520'3c, 0x214'c6, 0x764'1d, 0x764'56, 0x985'65}},
    {{5, 8, 9, 10}, {0x012'1e, 0x431'78, 0x312'96, 0x321'3a, 0x765'9c, 0x870'69, 0x975'93}},
    {{5, 11, 7, 9},
     {0x231'94, 0x430'd2, 0x301'68, 0x652'd2, 0x170'52, 0x832'd2, 0x147'9e, 0xa97'd2}},
    {{9, 5, 11, 7},
     {0x302'92, 0x410'78, 0x534'54, 0x621'96, 0x504'1e, 0x873'69, 0x470'6a, 0xa96'2e}},
    {{9, 7, 11, 5},
     {0x012'd6, 0x430'2d, 0x301'38, 0x642'b4, 0x031'94, 0x871'd2, 0x623'a2, 0xa82'96}},
    {{9, 6, 10, 8}, {0x302'6a, 0x340'b4, 0x510'c3, 0x540'6a, 0x764'56, 0x871'96, 0x985'6a}},
    {{6, 8, 10, 11},
     {0x320'36, 0x320'5c, 0x541'c9, 0x536'9e, 0x731'96, 0x635'58, 0x971'a6, 0xa85'9a}},
};

/// S0 to S7, with the entry for 0 in the highest digit.
inline constexpr u64 specified_boxes[box_count] = {
    0x38f1a65bed42709c, 0xfc27905a1be86d34, 0x86793cafd1e40b52, 0x0fb8c963d124a75e,
    0x1f83c0b6254a9e7d, 0xf52b4a9c03e8d671, 0x72c5846be91fd3a0, 0x1df0e82b74ca9356};

/// The function with this truth table, in two-input logic.
template <u32 Table, class... Words>
GPUCRYPT_INLINE constexpr u32 evaluate(u32 first, Words... others) {
    constexpr u32 half = 1U << sizeof...(others);
    constexpr u32 low = Table % (1U << half);
    constexpr u32 high = Table >> half;
    if constexpr (half == 1) {
        return (low != 0 ? ~first : 0) | (high != 0 ? first : 0);
    } else {
        return evaluate<low>(others...) ^ (first & evaluate<low ^ high>(others...));
    }
}

#ifdef __CUDA_ARCH__
template <u32 Table>
__device__ __forceinline__ u32 gate(u32 a, u32 b, u32 c) {
    asm("lop3.b32 %0, %0, %1, %2, %3;" : "+r"(a) : "r"(b), "r"(c), "n"(Table));
    return a;
}
#else
template <u32 Table>
GPUCRYPT_INLINE constexpr u32 gate(u32 a, u32 b, u32 c) {
    return evaluate<Table>(a, b, c);
}
#endif

template <u32 Number, u32 Index>
inline constexpr u32 gate_of = circuits[Number].gates[Index];
template <u32 Number, u32 Word>
inline constexpr u32 output_of = circuits[Number].outputs[Word];

template <u32 Number, u32... Index>
GPUCRYPT_INLINE constexpr Block run_circuit(const Block& in,
                                            std::integer_sequence<u32, Index...> /*gates*/) {
    u32 wires[4 + most_gates] = {in.w[0], in.w[1], in.w[2], in.w[3]};
    ((wires[4 + Index] = gate<gate_of<Number, Index> % 256>(
          wires[gate_of<Number, Index> >> 16], wires[gate_of<Number, Index> >> 12 & 15],
          wires[gate_of<Number, Index> >> 8 & 15])),
     ...);
    return {{wires[output_of<Number, 0>], wires[output_of<Number, 1>], wires[output_of<Number, 2>],
             wires[output_of<Number, 3>]}};
}

/// Word N holds bit N of each of the 32 inputs.
template <u32 Box, bool Inverse>
GPUCRYPT_INLINE constexpr Block substitute(const Block& in) {
    return run_circuit < Inverse ? box_count + Box
                                 : Box > (in, std::make_integer_sequence<u32, most_gates>());
}

#ifndef __CUDACC__
template <u32 Box = 0>
constexpr bool circuits_are_right() {
    constexpr Block every_input{{0xaaaa, 0xcccc, 0xf0f0, 0xff00}};
    const Block out = substitute<Box, false>(every_input);
    const Block back = substitute<Box, true>(out);
    bool right = true;
    for (u32 bit = 0; bit < 4; ++bit) {
        right &= back.w[bit] % 65536 == every_input.w[bit];
        for (u32 input = 0; input < 16; ++input) {
            right &=
                (out.w[bit] >> input & 1) == (specified_boxes[Box] >> (60 - 4 * input + bit) & 1);
        }
    }
    if constexpr (Box + 1 < box_count) {
        right &= circuits_are_right<Box + 1>();
    }
    return right;
}

static_assert(circuits_are_right());
#endif

}  // namespace gpucrypt::serpent
