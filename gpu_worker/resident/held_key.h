// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The key that a warp has expanded, and which slot's key that is.
#pragma once

#include "ctr_xts_kernels/team_key.h"
#include "gpu_worker/resident/state.h"

namespace gpucrypt::resident {

struct KeyIdentity {
    const u8* key = nullptr;
    u32 generation = 0;
    u32 form = 0;

    static GPUCRYPT_INLINE KeyIdentity of(const Job& job, const Receipt& receipt) {
        return {job.key, receipt.key_generation,
                256 * key_kind(job.op, job.cipher) + job.key_bytes};
    }

    GPUCRYPT_INLINE bool operator==(const KeyIdentity& other) const {
        return key == other.key && generation == other.generation && form == other.form;
    }

    /// Whether the slot holds this key now.
    [[nodiscard]] GPUCRYPT_INLINE bool is_current() const {
        const auto* slot = reinterpret_cast<const gpucrypt_key_slot*>(key);
        return generation != 0 && load_word<u32>(&slot->generation) == generation;
    }
};

/// In shared memory, since a warp has no registers to spare for the identity.
template <class Ciphers>
struct HeldKey {
    TeamKey<Ciphers> key;
    KeyIdentity identity;

    /// Makes it the job's key. Returns false if that has left its slot.
    template <class Team>
    GPUCRYPT_TEAM bool use(const Ciphers& ciphers, const Job& job, const Receipt& receipt) {
        const KeyIdentity wanted = KeyIdentity::of(job, receipt);
        if (wanted == identity) {
            return true;
        }
        if (Team::ballot(Team::rank() == 0 && wanted.is_current()) == 0) {
            return false;
        }
        key.template load<Team>(ciphers, job);
        remember<Team>(wanted);
        return true;
    }

    template <class Team>
    GPUCRYPT_TEAM void remember(const KeyIdentity& held) {
        if (Team::rank() == 0) {
            identity = held;
        }
        Team::sync();
    }
};

}  // namespace gpucrypt::resident
