// SPDX-License-Identifier: GPL-2.0-only OR MIT
// An owner for mapped memory that no child inherits and no core dump holds.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>
#include <span>

#include "gpu_worker/support/error.h"

namespace gpucrypt {

class Mapping {
public:
    /// Of `file`, shared; or of fresh zeros.
    explicit Mapping(std::size_t size, int file = -1) : memory_(map(size, file), Unmap{size}) {
        checked(::madvise(memory_.get(), size, MADV_DONTFORK), "keep memory from children");
        checked(::madvise(memory_.get(), size, MADV_DONTDUMP), "keep memory out of core dumps");
        ::madvise(memory_.get(), size, MADV_HUGEPAGE);  // Only a gain in speed.
    }

    [[nodiscard]] std::span<std::uint8_t> bytes() const {
        return {memory_.get(), memory_.get_deleter().size};
    }

private:
    struct Unmap {
        std::size_t size;
        void operator()(std::uint8_t* memory) const { ::munmap(memory, size); }
    };

    static std::uint8_t* map(std::size_t size, int file) {
        const int kind = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
        void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, kind, file, 0);
        if (memory == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
            fail("cannot map {} MiB of memory: {}", size >> 20, describe_errno());
        }
        return static_cast<std::uint8_t*>(memory);
    }

    std::unique_ptr<std::uint8_t, Unmap> memory_;
};

}  // namespace gpucrypt
