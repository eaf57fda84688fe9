// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Batches through producer.h, with a submitter and a poller that share it as the module's do.
#include <mutex>

#include "tests/support/each_engine.h"

namespace gpucrypt::test {
namespace {

struct Sector : gpucrypt_transfer {
    Message message;
};

struct Hooks {
    void describe(gpucrypt_transfer& /*first*/, gpucrypt_order& order) const { order = keyed; }
    static const u8* input(gpucrypt_transfer& transfer, u8* /*scratch*/) {
        return static_cast<Sector&>(transfer).message.data.data();
    }
    void copy_out(gpucrypt_transfer& transfer, const u8* result) {
        std::copy_n(result, transfer.length, static_cast<Sector&>(transfer).message.data.begin());
        ++finished;
    }

    gpucrypt_order keyed;
    std::atomic<std::size_t> finished = 0;
};

class Batches : public EachEngine {
protected:
    static std::vector<Sector> make_sectors(Op op, const Bytes& key, std::size_t count,
                                            const void* kin = nullptr) {
        std::vector<Sector> sectors;
        for (u32 i = 0; i < count; ++i) {
            const u32 length = i % 7 == 6 ? 4096 : 512;
            const Iv iv{static_cast<u8>(i), 1};
            sectors.push_back({make_transfer(length, iv, kin), {op, key, iv, Bytes(length, i)}});
        }
        return sectors;
    }

    const Bytes key = from_hex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f");
};
GPUCRYPT_ON_EACH_ENGINE(Batches);

TEST_P(Batches, AreBoundedAndPublishedTogether) {
    Loopback loopback(*engine, {1, 256, 1, 0});
    Hooks hooks{loopback.load_key(0, Op::xts_encrypt, key)};
    auto sectors = make_sectors(Op::xts_encrypt, key, 70);
    gpucrypt_producer& producer = loopback.producer(0);
    for (Sector& sector : sectors) {
        gpucrypt_transfers_add(&producer.waiting, &sector);
    }
    EXPECT_EQ(gpucrypt_load(&producer.ring.front->tail), 0);
    EXPECT_EQ(loopback.send(0, hooks), GPUCRYPT_BATCH_SLOTS);
    EXPECT_EQ(gpucrypt_load(&producer.ring.front->tail), GPUCRYPT_BATCH_SLOTS);
    EXPECT_EQ(loopback.send(0, hooks), 6);
    EXPECT_EQ(loopback.send(0, hooks), 0);
}

TEST_P(Batches, GiveEachRunOneDescriptorAndEndItAtAnotherLengthOrKey) {
    Loopback loopback(*engine, {1, 256, 1, 0});
    Hooks hooks{loopback.load_key(0, Op::xts_encrypt, key)};
    auto sectors = make_sectors(Op::xts_encrypt, key, 13, this);
    sectors[9].kin = &hooks;
    gpucrypt_producer& producer = loopback.producer(0);
    for (Sector& sector : sectors) {
        gpucrypt_transfers_add(&producer.waiting, &sector);
    }
    EXPECT_EQ(loopback.send(0, hooks), 13);
    std::vector<u32> lengths;
    for (const auto& descriptor : std::span(producer.ring.descriptors, producer.ring.tail)) {
        lengths.push_back(descriptor.length);
    }
    EXPECT_EQ(lengths, (std::vector<u32>{6 * 512, 4096, 2 * 512, 512, 3 * 512}));
}

/// As a page does that is written to while dm-crypt encrypts it.
TEST_P(Batches, RaiseNoAlarmWhenTheSourceChangesOnceItIsRead) {
    Loopback loopback(*engine, {1, 256, 1, 0});
    Hooks hooks{loopback.load_key(0, Op::xts_encrypt, key)};
    auto sectors = make_sectors(Op::xts_encrypt, key, 20, this);
    const auto originals = sectors;
    for (Sector& sector : sectors) {
        gpucrypt_transfers_add(&loopback.producer(0).waiting, &sector);
        loopback.send(0, hooks);
        std::ranges::fill(sector.message.data, 0xee);
    }
    for (const auto since = Clock::now(); hooks.finished != sectors.size();
         std::this_thread::yield()) {
        loopback.collect(0, hooks);
        loopback.check_progress(since);
    }
    for (std::size_t i = 0; i < sectors.size(); ++i) {
        EXPECT_EQ(sectors[i].message.data, reference_result(originals[i].message)) << i;
    }
}

TEST_P(Batches, LoseNothingWhenTwoThreadsPump) {
    for (const Op op : {Op::xts_decrypt, Op::cbc_encrypt}) {
        Loopback loopback(*engine, {1, 32, 1, 0});
        Hooks hooks{loopback.load_key(0, op, key)};
        auto sectors = make_sectors(op, key, workload(), has_runs(op) ? this : nullptr);
        const auto originals = sectors;
        std::mutex ring_lock;
        const auto pump = [&] {
            loopback.collect(0, hooks);
            loopback.send(0, hooks);
        };
        std::jthread poller([&, since = Clock::now()] {
            for (; hooks.finished != sectors.size(); std::this_thread::yield()) {
                loopback.check_progress(since);
                (void)gpucrypt_ring_ready(&loopback.producer(0).ring);  // A hint needs no lock.
                const std::scoped_lock hold(ring_lock);
                pump();
            }
        });
        for (std::size_t i = 0; i < sectors.size(); ++i) {
            const std::scoped_lock hold(ring_lock);
            gpucrypt_transfers_add(&loopback.producer(0).waiting, &sectors[i]);
            if (i % 16 == 0) {
                pump();
            }
        }
        poller.join();
        for (std::size_t i = 0; i < sectors.size(); ++i) {
            ASSERT_EQ(sectors[i].message.data, reference_result(originals[i].message)) << i;
        }
    }
}

}  // namespace
}  // namespace gpucrypt::test
