// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <sys/mman.h>

#include <csetjmp>

#include "gpu_worker/support/error.h"
#include "tests/faults/flip_trial.h"

namespace gpucrypt::test {
namespace {

FlipTrial<SoloTeam> host_trial;
std::jmp_buf after_hang;

class HostFlipper : public Flipper {
public:
    HostFlipper() {
        if (memory_ == MAP_FAILED) {
            fail("cannot map 4 GiB of addresses: {}", describe_errno());
        }
        host_trial.ciphers.fill(0, 1);
    }
    ~HostFlipper() override { ::munmap(memory_, reach + stride); }

    [[nodiscard]] u32 lanes() const override { return SoloTeam::size; }

    std::vector<FlipOutcome> run(const FlipCase& given, std::span<const Flip> flips) override {
        host_trial.start(given, static_cast<u8*>(memory_));
        host_trial.expand(given, {});
        const auto expanded = host_trial.key;
        std::vector<FlipOutcome> outcomes(flips.size());
        for (std::size_t i = 0; i < flips.size(); ++i) {
            host_trial.key = expanded;
            run_one(given, flips[i], outcomes[i]);
        }
        return outcomes;
    }

private:
    void run_one(const FlipCase& given, const Flip& flip, FlipOutcome& outcome) {
        // NOLINTNEXTLINE(cert-err52-cpp): an exception would take longer than the trial
        if (setjmp(after_hang) != 0) {
            return;
        }
        const bool in_work = given.phase == FlipCase::work;
        host_trial.start(given, static_cast<u8*>(memory_));
        if (!in_work) {
            host_trial.expand(given, flip);
        }
        const u32 moments = host_trial.moments;
        host_trial.work(given, in_work ? flip : Flip{});
        outcome = host_trial.outcome(given, in_work ? host_trial.moments : moments);
    }

    void* memory_ = ::mmap(nullptr, reach + stride, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
};

}  // namespace

inline void reach_moment() { host_trial.at_moment(); }

inline void spend_patience() {
    if (--host_trial.patience[0] == 0) {
        std::longjmp(after_hang, 1);  // NOLINT(cert-err52-cpp)
    }
}

inline void* place_walker(u32 bytes) { return host_trial.place_walker(bytes); }

std::unique_ptr<Flipper> make_host_flipper() { return std::make_unique<HostFlipper>(); }

}  // namespace gpucrypt::test
