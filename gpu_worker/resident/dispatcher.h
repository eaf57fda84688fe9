// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Claims a share of a ring's descriptors, and turns them into tiles and backlog entries.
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
          most_parts_(min(crypters, max_parts)),
          crypters_(crypters),
          fetched_(queues.counters.progress.fetched),
          backlog_tail_(queues.counters.progress.backlog_tail) {
        const Progress& progress = queues.counters.progress;
        move_to(progress.fetched != progress.completed ? progress.ring : ring.block % rings());
        claims_ = read_claims();
    }

    GPUCRYPT_TEAM Step step() {
        Counters& counters = queues_.counters;
        // Fetch even when told to stop, so that no launch ends without progress.
        const bool stopping = observe<Team>(counters.stopping) != 0;
        const u32 in_window = admitted_ - observe<Team>(counters.retired);
        const u32 in_backlog = backlog_tail_ - observe<Team>(counters.progress.backlog_head);
        const bool idle = in_window == 0 && fetched_ == observe<Team>(counters.progress.completed);
        if (idle && !ring_.leads()) {
            find_work();
        } else if (!ring_.leads() || unclaimed() != 0) {
            // If nothing was left to claim, only the leader itself can have changed that.
            claims_ = read_claims();
        }
        const bool previewed = ring_.leads() && unclaimed() < Team::size * blocks_per_ring &&
                               poll(unclaimed() == 0 && idle);
        if (unclaimed() > ring_.depth()) {
            claim_next(unclaimed());  // No honest producer gets so far ahead.
        }
        const u32 first = claimed();
        const u32 in_sight = in_window + unclaimed() / blocks_per_ring;
        const u32 count = idle || has_waited() ? claim_next(share(in_window, in_backlog)) : 0;
        fetched_ += count;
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

    [[nodiscard]] GPUCRYPT_TEAM u32 rings() const { return ring_.launch.geometry.ring_count; }
    [[nodiscard]] GPUCRYPT_TEAM bool has_help() const { return ring_.launch.blocks > rings(); }
    [[nodiscard]] GPUCRYPT_TEAM u32 published() const { return claims_ >> 32; }
    [[nodiscard]] GPUCRYPT_TEAM u32 claimed() const { return claims_; }
    [[nodiscard]] GPUCRYPT_TEAM u32 unclaimed() const { return published() - claimed(); }

    /// One lane does something to the ring's claims, and all learn what they are then.
    template <class Access>
    [[nodiscard]] GPUCRYPT_TEAM u64 access_claims(const Access& access) const {
        const u64 claims = Team::rank() == 0 ? access(InDevice<u64>(ring_.state().claims)) : 0;
        Team::sync();
        return from_lane(claims, 0);
    }

    static GPUCRYPT_TEAM u64 from_lane(u64 word, u32 lane) {
        return u64{Team::shuffle(word >> 32, lane)} << 32 | Team::shuffle(word, lane);
    }

    [[nodiscard]] GPUCRYPT_TEAM u64 read_claims() const {
        return access_claims([](auto word) { return word.load(order::memory_order_relaxed); });
    }

    GPUCRYPT_TEAM void move_to(u32 index) {
        ring_.index = index;
        announce<Team>(queues_.counters.progress.ring, index);
    }

    /// Moves to the next ring with descriptors to claim, from the present one on.
    GPUCRYPT_TEAM void find_work() {
        const auto ring_at = [&](u32 distance) {
            const u32 index = ring_.index + distance;
            return index < rings() ? index : index - rings();
        };
        for (u32 first = 0; first < rings(); first += Team::size) {
            const u32 distance = first + Team::rank();
            const u64 claims = distance < rings()
                                   ? InDevice<u64>(ring_.launch.rings[ring_at(distance)].claims)
                                         .load(order::memory_order_relaxed)
                                   : 0;
            const u32 lanes = Team::ballot(claims >> 32 != static_cast<u32>(claims));
            if (lanes != 0) {
                const u32 lane = leading_lanes(~lanes);
                move_to(ring_at(first + lane));
                claims_ = from_lane(claims, lane);
                return;
            }
        }
        claims_ = 0;
    }

    /// A busy block passes over a descriptor once, so that an idle one can be first.
    GPUCRYPT_TEAM bool has_waited() {
        const u64 before = passed_over_;
        passed_over_ = unclaimed() != 0 ? u64{1} << 32 | claimed() : 0;
        return passed_over_ == before || unclaimed() >= blocks_per_ring || !has_help();
    }

    /// How many descriptors to claim now. A block that has work waiting leaves them to the others.
    [[nodiscard]] GPUCRYPT_TEAM u32 share(u32 in_window, u32 in_backlog) const {
        if (unclaimed() == 0 || unclaimed() > ring_.depth()) {
            return 0;
        }
        const auto tiles_waiting =
            static_cast<int>(tiles_queued_ - observe<Team>(queues_.counters.tiles_claimed));
        if (has_help() &&
            (tiles_waiting >= static_cast<int>(crypters_) || in_backlog >= Team::size)) {
            return 0;
        }
        const u32 wanted = min(divide_up(unclaimed(), has_help() ? blocks_per_ring : 1),
                               min(min(Team::size, window_size / 2), ring_.depth() - in_backlog));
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

    [[nodiscard]] GPUCRYPT_TEAM u32 parts_of(const Job& job, u32 target_bytes) const {
        return min(most_parts(job, target_bytes), most_parts_);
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
        const u32 parts = parts_of(request.job, row_bytes);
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
                .release(QueuedTile::of(place, part, parts).as_word());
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

    /// Lane N cuts the Nth new request into tiles.
    GPUCRYPT_TEAM void queue_tiles(u32 count, u32 in_sight) {
        const u32 rank = Team::rank();
        const u32 place = (admitted_ + rank) % window_size;
        u32 parts = 0;
        if (rank < count) {
            const u32 target_bytes = in_sight <= quiet_requests ? row_bytes : tile_bytes;
            queues_.parts_left[place] = parts = parts_of(queues_.jobs[place], target_bytes);
        }

        // A running sum over the lanes, one bit of the addends at a time.
        u32 first = tiles_queued_;
        GPUCRYPT_UNROLL
        for (u32 bit = 1; bit <= max_parts; bit *= 2) {
            const u32 lanes = Team::ballot((parts & bit) != 0);
            first += bit * lanes_below(lanes, rank);
            tiles_queued_ += bit * count_lanes(lanes);
        }
        for (u32 part = 0; part < parts; ++part) {
            queues_.tile(first + part) = QueuedTile::of(place, part, parts);
        }
    }

    RingView ring_;
    Queues<Policy>& queues_;
    Stage& stage_;
    u32 most_parts_;
    u32 crypters_;
    u32 fetched_;
    u64 claims_ = 0;  ///< The ring's, as last seen.
    u64 passed_over_ = 0;
    u32 backlog_tail_;
    u32 admitted_ = 0;
    u32 tiles_queued_ = 0;
};

}  // namespace gpucrypt::resident
