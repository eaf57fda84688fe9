// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Which expanded keys a block has. Its groups share them, since expanding a key takes longer than
// a cell, and the layers of a cascade take turns.
#pragma once

#include "gpu_worker/resident/atomics.h"

namespace gpucrypt::resident {

struct KeyIdentity {
    u32 generation;  ///< No key has zero.
    u16 slot;
    u8 kind;
    u8 key_bytes;

    GPUCRYPT_INLINE bool operator==(const KeyIdentity& other) const {
        return generation == other.generation && slot == other.slot && kind == other.kind &&
               key_bytes == other.key_bytes;
    }
};

/// In shared memory, and all zeros at the start of a launch. One lane of a group calls these.
/// Each group pins one entry, so with as many entries as groups a free one is always found.
class KeyCache {
public:
    static constexpr u32 most_entries = 12;

    /// Moves the group's pin to the entry that has the key. If none has, it moves to an empty
    /// one for the group to fill, and this returns false.
    GPUCRYPT_TEAM bool pin(u32 group, u32 entries, const KeyIdentity& wanted) {
        if (pins_[group] != 0 && identities_[entry_of(group)] == wanted) {
            return true;
        }
        lock();
        pins_[group] = 0;
        u32 entry = 0;
        GPUCRYPT_NO_UNROLL
        while (entry < entries && !(identities_[entry] == wanted)) {
            ++entry;
        }
        const bool found = entry < entries;
        if (!found) {
            GPUCRYPT_NO_UNROLL
            do {
                entry = hand_;
                hand_ = entry + 1 < entries ? entry + 1 : 0;
            } while (is_pinned(entry));
            identities_[entry] = {};
        }
        pins_[group] = entry + 1;
        unlock();
        return found;
    }

    [[nodiscard]] GPUCRYPT_TEAM u32 entry_of(u32 group) const { return pins_[group] - 1; }

    /// Lets other groups use the entry that this one has filled.
    GPUCRYPT_TEAM void publish(u32 group, const KeyIdentity& identity) {
        lock();
        identities_[entry_of(group)] = identity;
        unlock();
    }

private:
    [[nodiscard]] GPUCRYPT_TEAM bool is_pinned(u32 entry) const {
        bool pinned = false;
        for (const u32 pin : pins_) {
            pinned |= pin == entry + 1;
        }
        return pinned;
    }

    GPUCRYPT_TEAM void lock() {
        while (InBlock<u32>(lock_).exchange(1, order::memory_order_acquire) != 0) {
        }
    }
    GPUCRYPT_TEAM void unlock() { InBlock<u32>(lock_).store(0, order::memory_order_release); }

    u32 lock_;
    u32 hand_;
    u32 pins_[groups_per_block];  ///< One more than the entry, or zero.
    KeyIdentity identities_[most_entries];
};

}  // namespace gpucrypt::resident
