// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Claims a share of the ring's descriptors, and turns them into tiles and backlog entries.
#pragma once

#include "gpu_worker/resident/atomics.h"
#include "gpu_worker/resident/descriptor.h"

namespace gpucrypt::resident {

template <LaneTeam Team, class Policy>
class Dispatcher {
public:
    struct alignas(Block) Stage {
        gpucrypt_descriptor descriptors[Team::size];
    };

    GPUCRYPT_TEAM Dispatcher(RingView ring, Queues<Policy>& queues, Stage& stage, u32 crypters)
        : ring_(ring),
          queues_(queues),
          stage_(stage),
          crypters_(min(crypters, Team::size)),
          fetched_(queues.counters.progress.fetched),
          claims_(read_claims()),
          backlog_tail_(queues.counters.progress.backlog_tail) {}

    GPUCRYPT_TEAM Step step() {
        Counters& counters = queues_.counters;
        // Fetch even when told to stop, so that no launch ends without progress.
        const bool stopping = observe<Team>(counters.stopping) != 0;
        const u32 in_window = admitted_ - observe<Team>(counters.retired);
        const u32 in_backlog = backlog_tail_ - observe<Team>(counters.progress.backlog_head);
        // If nothing was left to claim, only the leader itself can have changed that.
        if (!ring_.leads() || unclaimed() != 0) {
            claims_ = read_claims();
        }
        const bool previewed = ring_.leads() && unclaimed() < Team::size * blocks() &&
                               poll(unclaimed() == 0 && in_window == 0 && in_backlog == 0);
        if (unclaimed() > ring_.depth()) {
            claim_next(unclaimed());  // No honest producer gets so far ahead.
        }
        const u32 first = claimed();
        const u32 in_sight = in_window + unclaimed() / blocks();
        const u32 count = claim_next(share(in_window, in_backlog));
        if (previewed) {
            take_alone(parse(ring_.launch, stage_.descriptors[0]));
        } else if (count != 0) {
            const Request request = fetch(first, count);
            const bool present = Team::rank() < count;
            const bool chained = present && request.job.op == Op::cbc_encrypt;
            defer(request, chained);
            admit(request, present && !chained, in_sight > count ? in_sight : count);
        }
        announce<Team>(counters.progress.fetched, fetched_);
        if (stopping) {
            announce<Team>(counters.closed, 1);
            return Step::finished;
        }
        return previewed || count != 0 ? Step::worked : Step::idle;
    }

private:
    static constexpr u32 window_size = Policy::window;
    static constexpr u32 row_bytes = 512;
    static constexpr u32 tile_bytes = 4096;
    /// With no more requests than this in sight, latency counts for more than throughput.
    static constexpr u32 quiet_requests = 2;
    /// Fewer requests than this are not worth sharing out among blocks.
    static constexpr u32 least_share = 4;

    [[nodiscard]] GPUCRYPT_TEAM u32 blocks() const { return ring_.launch.blocks_per_ring; }
    [[nodiscard]] GPUCRYPT_TEAM u32 published() const { return claims_ >> 32; }
    [[nodiscard]] GPUCRYPT_TEAM u32 claimed() const { return claims_; }
    [[nodiscard]] GPUCRYPT_TEAM u32 unclaimed() const { return published() - claimed(); }

    /// One lane does something to the ring's claims, and all learn what they are then.
    template <class Access>
    [[nodiscard]] GPUCRYPT_TEAM u64 access_claims(const Access& access) const {
        const u64 claims = Team::rank() == 0 ? access(InDevice<u64>(ring_.state().claims)) : 0;
        Team::sync();
        return u64{Team::shuffle(claims >> 32, 0)} << 32 | Team::shuffle(claims, 0);
    }

    [[nodiscard]] GPUCRYPT_TEAM u64 read_claims() const {
        return access_claims([](auto word) { return word.load(order::memory_order_relaxed); });
    }

    /// How many descriptors to claim now. A block that has work waiting leaves them to the others.
    [[nodiscard]] GPUCRYPT_TEAM u32 share(u32 in_window, u32 in_backlog) const {
        if (unclaimed() == 0 || unclaimed() > ring_.depth()) {
            return 0;
        }
        const auto tiles_waiting =
            static_cast<int>(tiles_queued_ - observe<Team>(queues_.counters.tiles_claimed));
        if (blocks() > 1 &&
            (tiles_waiting >= static_cast<int>(crypters_) || in_backlog >= Team::size)) {
            return 0;
        }
        const u32 even = divide_up(unclaimed(), blocks());
        const u32 wanted = min(min(unclaimed(), even > least_share ? even : least_share),
                               min(Team::size, ring_.depth() - in_backlog));
        // A fetch is a round trip over the bus, so wait until all of it has room.
        return wanted <= window_size - in_window ? wanted : 0;
    }

    /// Returns `count`, or zero if another block was first.
    GPUCRYPT_TEAM u32 claim_next(u32 count) {
        if (count == 0) {
            return 0;
        }
        const u64 wanted = u64{published()} << 32 | (claimed() + count);
        const u64 found = access_claims([&](auto word) {
            u64 expected = claims_;
            // The claim before descriptors, keys and data. Pairs with publish.
            word.compare_exchange_strong(expected, wanted, order::memory_order_acquire);
            return expected;
        });
        const bool won = found == claims_;
        claims_ = won ? wanted : found;
        fetched_ += won ? count : 0;
        return won ? count : 0;
    }

    /// Tells the ring's other blocks of a new tail.
    GPUCRYPT_TEAM void publish(u32 tail) {
        if (const u64 more = u64{tail - published()} << 32; more != 0) {
            claims_ = more + access_claims([&](auto word) {
                          return word.fetch_add(more, order::memory_order_release);
                      });
        }
    }

    /// The same for a single descriptor, which it claims as well. No other block can be claiming.
    GPUCRYPT_TEAM void keep_for_itself(u32 tail) {
        claims_ = u64{tail} << 32 | tail;
        ++fetched_;
        if (Team::rank() == 0) {
            InDevice<u64>(ring_.state().claims).store(claims_, order::memory_order_relaxed);
        }
    }

    /// A tile's tweaks cost a row of the cipher. AES waits for the bus anyway, but the others
    /// are bound by arithmetic, and get larger tiles while there are enough for every crypter.
    static GPUCRYPT_TEAM u32 target_bytes_of(const Job& job, u32 in_sight) {
        if (in_sight <= quiet_requests) {
            return row_bytes;
        }
        return job.cipher != CipherId::aes && in_sight >= window_size / 2 ? 4 * tile_bytes
                                                                          : tile_bytes;
    }

    static GPUCRYPT_TEAM u32 parts_of(const Job& job, u32 target_bytes) {
        return min(divide_up(job.length, target_bytes), job.op == Op::cbc_decrypt ? 1 : max_parts);
    }

    /// Reads the tail, and if the block is `idle` the preview with it, in one trip over the bus.
    /// Returns whether that staged and claimed the only new descriptor.
    GPUCRYPT_TEAM bool poll(bool idle) {
        constexpr u32 words = 1 + GPUCRYPT_PREVIEW_WORDS;
        static_assert(words * sizeof(u32) == sizeof(gpucrypt_descriptor));
        const u32 next = published() + 1;
        u32 tail = 0;
        bool stale = !idle || next == 0;  // A producer with no previews leaves zeros.
        for (u32 i = Team::rank(); i < (idle ? words : 1); i += Team::size) {
            // The tail before descriptors, keys and data. Pairs with gpucrypt_ring_flush.
            const u64 word = InSystem<u64>(ring_.front()[i]).load(order::memory_order_acquire);
            const auto low = static_cast<u32>(word);
            tail = i == 0 ? low : tail;
            stale |= (i == 0 ? low : static_cast<u32>(word >> 32)) != next;
            reinterpret_cast<u32*>(&stage_)[(i + words - 1) % words] = i == 0 ? 0 : low;
        }
        Team::sync();
        if (Team::ballot(stale) == 0) {
            keep_for_itself(next);
            return true;
        }
        publish(Team::shuffle(tail, 0));
        return false;
    }

    /// The short way in, for a request that every lane has and that has the block to itself.
    GPUCRYPT_TEAM void take_alone(const Request& request) {
        if (request.job.op == Op::cbc_encrypt) {
            return defer(request, Team::rank() == 0);
        }
        const u32 place = admitted_ % window_size;
        const u32 parts = min(parts_of(request.job, row_bytes), crypters_);
        if (Team::rank() == 0) {
            queues_.jobs[place] = request.job;
            queues_.receipts[place] = request.receipt;
            queues_.parts_left[place] = parts;
            queues_.sums[place] = {};
        }
        Team::sync();
        if (const u32 part = Team::rank(); part < parts) {
            // The job before its tiles. Pairs with the crypters' observe.
            BlockWord(queues_.counters.lone_tiles[part])
                .release(QueuedTile::of(place, 1, part, parts).as_word());
        }
        announce<Team>(queues_.counters.admitted, ++admitted_);
    }

    /// Reads each descriptor once, in whole cache lines, and gives lane N the Nth.
    GPUCRYPT_TEAM Request fetch(u32 first, u32 count) {
        constexpr u32 pieces = sizeof(gpucrypt_descriptor) / block_bytes;
        Block loaded[pieces];
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < pieces; ++i) {
            const u32 piece = i * Team::size + Team::rank();
            const u8* from =
                ring_.descriptor(first + piece / pieces) + piece % pieces * block_bytes;
            loaded[i] = piece / pieces < count ? load_block(from) : Block{};
        }
        GPUCRYPT_UNROLL
        for (u32 i = 0; i < pieces; ++i) {
            reinterpret_cast<Block*>(&stage_)[i * Team::size + Team::rank()] = loaded[i];
        }
        Team::sync();
        return parse(ring_.launch, stage_.descriptors[Team::rank()]);
    }

    GPUCRYPT_TEAM void defer(const Request& request, bool chosen) {
        if (const u32 lanes = Team::ballot(chosen); lanes != 0) {
            if (chosen) {
                ring_.backlog(backlog_tail_ + lanes_below(lanes, Team::rank())) = request;
            }
            backlog_tail_ += count_lanes(lanes);
            announce<Team>(queues_.counters.progress.backlog_tail, backlog_tail_);
        }
    }

    GPUCRYPT_TEAM void admit(const Request& request, bool chosen, u32 in_sight) {
        const u32 lanes = Team::ballot(chosen);
        const u32 count = count_lanes(lanes);
        if (chosen) {
            const u32 place = (admitted_ + lanes_below(lanes, Team::rank())) % window_size;
            queues_.jobs[place] = request.job;
            queues_.receipts[place] = request.receipt;
            queues_.sums[place] = {};
        }
        Team::sync();
        queue_tiles(count, in_sight);
        admitted_ += count;
        announce<Team>(queues_.counters.tiles_queued, tiles_queued_);
        announce<Team>(queues_.counters.admitted, admitted_);
    }

    /// Lane N plans the Nth new request: it joins the tile before it, or starts tiles.
    GPUCRYPT_TEAM void queue_tiles(u32 count, u32 in_sight) {
        const u32 rank = Team::rank();
        const u32 place = (admitted_ + rank) % window_size;
        const Job& job = queues_.jobs[place];
        const bool valid = rank < count && job.length != 0;
        u32 parts = 0;
        bool joins = false;
        if (valid) {
            const u32 target_bytes = target_bytes_of(job, in_sight);
            parts = parts_of(job, target_bytes);
            const u32 most = min(target_bytes / job.length, max_parts);
            joins = most > 1 && rank % most != 0 && place != 0 &&
                    can_share_tile(job, queues_.jobs[place - 1]) &&
                    queues_.receipts[place].key_generation ==
                        queues_.receipts[place - 1].key_generation;
        }
        if (rank < count) {
            queues_.parts_left[place] = parts;
        }
        const u32 jobs = 1 + leading_lanes(Team::ballot(joins) >> rank >> 1);
        const u32 tiles = joins ? 0 : parts;

        // A running sum over the lanes, one bit of the addends at a time.
        u32 first = tiles_queued_;
        GPUCRYPT_UNROLL
        for (u32 bit = 1; bit <= max_parts; bit *= 2) {
            const u32 lanes = Team::ballot((tiles & bit) != 0);
            first += bit * lanes_below(lanes, rank);
            tiles_queued_ += bit * count_lanes(lanes);
        }
        for (u32 part = 0; part < tiles; ++part) {
            queues_.tile(first + part) = QueuedTile::of(place, jobs, part, parts);
        }
    }

    RingView ring_;
    Queues<Policy>& queues_;
    Stage& stage_;
    u32 crypters_;
    u32 fetched_;
    u64 claims_;  ///< The ring's, as last seen.
    u32 backlog_tail_;
    u32 admitted_ = 0;
    u32 tiles_queued_ = 0;
};

}  // namespace gpucrypt::resident
