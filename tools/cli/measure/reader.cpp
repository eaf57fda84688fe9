// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/measure/reader.h"

#include <fcntl.h>

#include <sstream>

#include "gpu_worker/support/mapping.h"
#include "gpu_worker/support/text.h"
#include "tools/cli/measure/threads.h"

namespace gpucrypt::cli {

double busy_cpu_seconds() {
    std::istringstream text(read_text("/proc/stat").value_or(""));
    std::string label;
    double user = 0;
    double nice = 0;
    double system = 0;
    double unused = 0;
    double irq = 0;
    double softirq = 0;
    text >> label >> user >> nice >> system >> unused >> unused >> irq >> softirq;
    return (user + nice + system + irq + softirq) / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

Reader::Reader(const Device& device) : file_(open_device(device, O_DIRECT)) {
    const u64 longest = loads[0].request_bytes;
    size_ =
        checked(::lseek(file_.get(), 0, SEEK_END), "find the volume's size") / longest * longest;
    if (size_ == 0) {
        fail("a volume of under 1 MiB is too small to measure");
    }
}

Sample Reader::read(const Load& load, double seconds) {
    const Mapping buffers(std::size_t{load.threads} * load.request_bytes);
    std::ranges::fill(buffers.bytes(), 0);
    const u64 first = position_ =
        (position_ + load.request_bytes - 1) / load.request_bytes * load.request_bytes;
    const double busy = busy_cpu_seconds();
    const auto start = Clock::now();
    measure_gbps(load.threads, seconds, [&](u32 thread) {
        return [&, buffer = &buffers.bytes()[std::size_t{thread} * load.request_bytes]] {
            const auto offset = static_cast<off_t>(position_.fetch_add(load.request_bytes) % size_);
            if (checked(::pread(file_.get(), buffer, load.request_bytes, offset),
                        "read the volume") != load.request_bytes) {
                fail("the volume has shrunk");
            }
            return load.request_bytes;
        };
    });
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    return {static_cast<double>(position_ - first), elapsed.count(), busy_cpu_seconds() - busy};
}

}  // namespace gpucrypt::cli
