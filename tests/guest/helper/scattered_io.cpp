// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Reads or writes volumes in pieces of random length and order, so that runs are broken and mixed.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>

#include <algorithm>
#include <random>

#include "benchmarks/noise.h"
#include "gpu_worker/support/mapping.h"
#include "gpu_worker/support/unique_fd.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {
namespace {

constexpr std::size_t volume_bytes = 128 * 1024;
constexpr std::size_t longest_piece = 20 * 1024;

void run_all(std::vector<iocb>& pieces) {
    std::vector<iocb*> list;
    std::ranges::transform(pieces, std::back_inserter(list), [](iocb& one) { return &one; });
    std::vector<io_event> events(list.size());
    aio_context_t context = 0;
    checked(::syscall(SYS_io_setup, list.size(), &context), "set up AIO");
    checked(::syscall(SYS_io_submit, context, list.size(), list.data()), "submit the pieces");
    checked(::syscall(SYS_io_getevents, context, list.size(), list.size(), events.data(), nullptr),
            "await the pieces");
    if (std::ranges::any_of(events, [](const io_event& event) { return event.res <= 0; })) {
        fail("a piece failed");
    }
}

}  // namespace

void scattered_io(const Arguments& arguments) {
    const bool writes = arguments.at(0) == "write";
    const std::size_t sector = std::stoul(arguments.at(1));
    std::mt19937 dice(std::stoul(arguments.at(2)));
    const std::size_t volumes = arguments.size() - 3;
    Bytes plaintext(volumes * volume_bytes);
    bench::fill_with_noise(plaintext, 1);
    const Mapping buffer(plaintext.size());
    std::copy_n(plaintext.begin(), writes ? plaintext.size() : 0, buffer.bytes().begin());

    std::vector<UniqueFd> files;
    std::vector<iocb> pieces;
    for (std::size_t volume = 0; volume < volumes; ++volume) {
        const std::string& path = arguments[3 + volume];
        files.emplace_back(checked(::open(path.c_str(), O_RDWR | O_DIRECT), "open a volume"));
        for (std::size_t at = 0; at < volume_bytes; at += pieces.back().aio_nbytes) {
            iocb& piece = pieces.emplace_back();
            piece.aio_lio_opcode = writes ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD;
            piece.aio_fildes = files.back().get();
            piece.aio_buf =
                reinterpret_cast<std::uintptr_t>(&buffer.bytes()[volume * volume_bytes + at]);
            piece.aio_nbytes =
                std::min(volume_bytes - at, (1 + dice() % (longest_piece / sector)) * sector);
            piece.aio_offset = static_cast<std::int64_t>(at);
        }
    }
    std::ranges::shuffle(pieces, dice);
    run_all(pieces);
    if (!std::ranges::equal(buffer.bytes().first(plaintext.size()), plaintext)) {
        fail("what was read is not the plaintext");
    }
}

}  // namespace gpucrypt::test
