// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Ordered accesses, with the scope that a GPU needs to be told.
#pragma once

#ifdef __CUDACC__
#include <cuda/atomic>
#include <cuda/std/bit>
#else
#include <atomic>
#include <bit>
#include <chrono>
#endif

#include "ctr_xts_kernels/team.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

#ifdef __CUDACC__
template <class T>
using InBlock = ::cuda::atomic_ref<T, ::cuda::thread_scope_block>;
template <class T>
using InDevice = ::cuda::atomic_ref<T, ::cuda::thread_scope_device>;
template <class T>
using InSystem = ::cuda::atomic_ref<T, ::cuda::thread_scope_system>;
namespace order = ::cuda::std;
using ::cuda::std::bit_cast;
using ::cuda::std::countr_zero;

/// An acquire or a release would cost the dispatcher microseconds in each step. It needs neither.
/// An entry follows from the tail's value, a group's addresses follow from the entry, and its loads
/// go past all caches to the host's memory.
inline constexpr auto polling_order = order::memory_order_relaxed;
inline constexpr auto queuing_order = order::memory_order_relaxed;

GPUCRYPT_TEAM u64 now_ns() {
    u64 now;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
    return now;
}
#else
template <class T>
using InBlock = std::atomic_ref<T>;
template <class T>
using InDevice = std::atomic_ref<T>;
template <class T>
using InSystem = std::atomic_ref<T>;
namespace order = std;
using std::bit_cast;
using std::countr_zero;

inline constexpr auto polling_order = order::memory_order_acquire;
inline constexpr auto queuing_order = order::memory_order_release;

inline u64 now_ns() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
#endif

/// The result and its sums before the word. Pairs with gpucrypt_cells_progress.
GPUCRYPT_TEAM void write_receipt(const Cell& cell, u32 status) {
    InSystem<__u64>(cell.receipt->word)
        .store(u64{status} << 32 | (cell.number + 1), order::memory_order_release);
}

}  // namespace gpucrypt::resident
