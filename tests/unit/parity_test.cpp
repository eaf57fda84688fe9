// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The parity service against ISA-L.
#include <isa-l/erasure_code.h>
#include <isa-l/raid.h>

#include <functional>

#include "tests/support/parity_call.h"
#include "tests/support/ring_by_hand.h"

namespace gpucrypt::test {
namespace {

/// Data blocks, and then P and Q by ISA-L.
struct Stripe {
    Stripe(u32 count, u32 bytes) : disks(count), block(bytes), memory(std::size_t{count} * bytes) {
        fill_with_noise(memory.bytes(), disks);
        EXPECT_EQ(pq_gen(disks, block, pointers().data()), 0);
    }

    [[nodiscard]] std::span<u8> blocks(std::size_t first, std::size_t count = 1) const {
        return memory.bytes().subspan(first * block, count * block);
    }
    [[nodiscard]] std::vector<void*> pointers() const {
        std::vector<void*> all(disks);
        for (int disk = 0; disk < disks; ++disk) {
            all[disk] = blocks(disk).data();
        }
        return all;
    }
    /// Both sums of the whole stripe are zero with these.
    [[nodiscard]] Bytes equations() const {
        Bytes coefficients = pq_coefficients(disks - 2);
        coefficients.insert(coefficients.end(), {1, 0, 0, 1});
        return coefficients;
    }

    int disks;
    int block;
    Mapping memory;
};

/// Solves the stripe's two equations for the lost disks, with ISA-L's arithmetic.
Call recovery(const Stripe& stripe, std::size_t one, std::size_t other) {
    const Bytes e = stripe.equations();
    u8 lost[] = {e[2 * one], e[2 * other], e[2 * one + 1], e[2 * other + 1]};
    u8 inverse[4];
    EXPECT_EQ(gf_invert_matrix(lost, inverse, 2), 0);
    Bytes survivors;
    Bytes coefficients;
    for (std::size_t disk = 0; disk < e.size() / 2; ++disk) {
        if (disk != one && disk != other) {
            std::ranges::copy(stripe.blocks(disk), std::back_inserter(survivors));
            for (const int row : {0, 2}) {
                coefficients.push_back(gf_mul(inverse[row], e[2 * disk]) ^
                                       gf_mul(inverse[row + 1], e[2 * disk + 1]));
            }
        }
    }
    return parity_call(survivors, coefficients);
}

template <class Fixture>
class WithParity : public Fixture {
    std::unique_ptr<Engine> make(const EngineOptions& options) override {
        return std::make_unique<ThirdPartyEngine>(parity_engine(options));
    }
};

using ParityRing = WithParity<RingByHand>;

class Parity : public WithParity<EachEngine> {
protected:
    std::vector<Call> run(std::vector<Call> calls) {
        Loopback(*engine, {1, 256, 1, 0}).call(calls);
        return calls;
    }
};

const auto engines = testing::Values("emulated", "cuda");
const auto by_name = [](const auto& named) { return named.param; };
INSTANTIATE_TEST_SUITE_P(, Parity, engines, by_name);
INSTANTIATE_TEST_SUITE_P(, ParityRing, engines, by_name);

TEST_P(ParityRing, RefusesBadJobsAndWritesOnlyItsResult) {
    using H = gpucrypt_heading;
    using P = gpucrypt_parity;
    const std::function<void(H&, P&)> faults[] = {
        [](H& h, P&) { h.key_bytes = 32; },
        [](H& h, P&) { h.key_slot = 1; },
        [](H& h, P&) { h.length -= 16; },
        [](H& h, P&) { h.result_length += 512; },
        [](H& h, P&) { h.reserved = 1; },
        [](H& h, P& p) { p.block_bytes = 8192, h.length = 16400, h.result_length = 16384; },
        [](H& h, P& p) { p.blocks = 0, h.length = 0; },
        [](H& h, P& p) { p.sums = 3, h.result_length = 1536; },
        [](H& h, P& p) { p.check = 2, h.result_length = 1; },
        [](H& h, P& p) { p.block_bytes = 256, h.length = 528, h.result_length = 512; },
        [](H&, P& p) { p.block_bytes += 1U << 31; },
        [](H&, P& p) { p.reserved[1] = 1; },
    };
    const auto status_with = [this](const auto& fault) {
        gpucrypt_order job{{GPUCRYPT_OP_SERVICE, 0, 0, {1024}, 1040, 0}, {}, {}, {}};
        P shape{512, 2, 2, 0, 0, {}};
        fault(job.heading, shape);
        std::memcpy(job.ivs[0], &shape, sizeof shape);
        return status_of(job);
    };
    Bytes before = copy_of_data();
    for (const auto& fault : faults) {
        EXPECT_EQ(status_with(fault), GPUCRYPT_STATUS_BAD_ORDER) << &fault - faults;
    }
    EXPECT_TRUE(std::ranges::equal(data(), before));
    EXPECT_EQ(status_with([](H&, P&) {}), GPUCRYPT_STATUS_OK);
    EXPECT_FALSE(std::ranges::equal(data(), before));
    std::copy_n(&data()[1536], 1024, &before[1536]);
    EXPECT_TRUE(std::ranges::equal(data(), before));
}

TEST_P(Parity, XorPAndQEqualIsals) {
    for (u32 disks = 4; disks <= 32; ++disks) {
        const Stripe stripe(disks, 512 * (1 + disks % 13));
        const auto data = stripe.blocks(0, disks - 2);
        const auto results = run({parity_call(data, pq_coefficients(disks - 2)),
                                  parity_call(data, Bytes(2UL * (disks - 2), 1), 1)});
        EXPECT_TRUE(std::ranges::equal(results[0].output, stripe.blocks(disks - 2, 2))) << disks;
        ASSERT_EQ(xor_gen(stripe.disks - 1, stripe.block, stripe.pointers().data()), 0);
        EXPECT_TRUE(std::ranges::equal(results[1].output, stripe.blocks(disks - 2))) << disks;
    }
}

TEST_P(Parity, EveryPairOfLostDisksIsRecovered) {
    for (u32 disks = 4; disks <= 32; ++disks) {
        const Stripe stripe(disks, on_gpu() ? 4096 : 512);
        std::vector<Call> calls;
        std::vector<Bytes> expected;
        for (u32 one = 0; one < disks; ++one) {
            for (u32 other = one + 1; other < disks; ++other) {
                calls.push_back(recovery(stripe, one, other));
                auto lost = std::back_inserter(expected.emplace_back());
                std::ranges::copy(stripe.blocks(one), lost);
                std::ranges::copy(stripe.blocks(other), lost);
            }
        }
        EXPECT_TRUE(std::ranges::equal(run(calls), expected, {}, &Call::output)) << disks;
    }
}

TEST_P(Parity, AnyCoefficientsEqualIsalsErasureCode) {
    for (const auto& [count, bytes] : {std::pair{1, 512}, {1, 86528}, {9, 20480}, {255, 512}}) {
        const Stripe stripe(count + 3, bytes);
        Bytes coefficients(2UL * count);
        fill_with_noise(coefficients, count);
        const auto results = run({parity_call(stripe.blocks(0, count), coefficients)});

        Bytes rows(coefficients.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i % 2 * count + i / 2] = coefficients[i];
        }
        Bytes tables(32 * rows.size());
        ec_init_tables(count, 2, rows.data(), tables.data());
        auto pointers = stripe.pointers();
        auto* blocks = reinterpret_cast<u8**>(pointers.data());
        ec_encode_data(bytes, count, 2, tables.data(), blocks, blocks + count);
        EXPECT_TRUE(std::ranges::equal(results[0].output, stripe.blocks(count, 2))) << count;
    }
}

TEST_P(Parity, ACheckNamesTheSectorAndTheSum) {
    for (u32 disks = 4; disks <= 32; ++disks) {
        const Stripe stripe(disks, 2048);
        const auto check = [&](u8 sums) {
            return run({parity_call(stripe.blocks(0, disks), stripe.equations(), sums, true)})[0];
        };
        EXPECT_EQ(check(2).output, Bytes(4));
        stripe.blocks(disks / 2 - 1)[511] ^= 0x80;
        stripe.blocks(disks - 2)[1024] ^= 1;
        stripe.blocks(disks - 1)[1536 + disks] ^= 4;
        EXPECT_EQ(check(2).output, (Bytes{3, 0, 1, 2}));
        EXPECT_EQ(check(1).output, (Bytes{1, 0, 1, 0}));
    }
}

}  // namespace
}  // namespace gpucrypt::test
