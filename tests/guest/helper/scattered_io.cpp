// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Direct I/O that stock programs cannot do: in pieces of random length and order, from unusual
// memory, or from memory that changes meanwhile.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <thread>

#include "gpu_worker/support/mapping.h"
#include "gpu_worker/support/noise.h"
#include "gpu_worker/support/unique_fd.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {
namespace {

constexpr std::size_t volume_bytes = 128 * 1024;
constexpr std::size_t longest_piece = 48 * 1024;
constexpr std::size_t huge_page = 2 * 1024 * 1024;

UniqueFd open_volume(const std::string& path) {
    return UniqueFd(checked(::open(path.c_str(), O_RDWR | O_DIRECT), "open a volume"));
}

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
    const std::string& kind = arguments.at(3);
    const UniqueFd huge(kind == "huge" ? checked(::memfd_create("", MFD_HUGETLB), "get a huge page")
                                       : -1);
    const Mapping memory(kind == "huge" ? huge_page : huge_page / 2, huge.get());
    auto unused = memory.bytes().subspan(kind == "odd" ? sector : 0);
    Bytes plaintext(volume_bytes);
    fill_with_noise(plaintext, 1);

    std::vector<UniqueFd> files;
    std::vector<std::span<u8>> buffers;
    std::vector<iocb> pieces;
    for (const std::string& path : std::span(arguments).subspan(4)) {
        files.push_back(open_volume(path));
        buffers.push_back(unused.first(volume_bytes));
        unused = unused.subspan(volume_bytes);
        std::copy_n(plaintext.begin(), writes ? volume_bytes : 0, buffers.back().begin());
        for (std::size_t at = 0; at < volume_bytes; at += pieces.back().aio_nbytes) {
            iocb& piece = pieces.emplace_back();
            piece.aio_lio_opcode = writes ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD;
            piece.aio_fildes = files.back().get();
            piece.aio_buf = reinterpret_cast<std::uintptr_t>(&buffers.back()[at]);
            piece.aio_nbytes =
                std::min(volume_bytes - at, (1 + dice() % (longest_piece / sector)) * sector);
            piece.aio_offset = static_cast<std::int64_t>(at);
        }
    }
    std::ranges::shuffle(pieces, dice);
    run_all(pieces);
    if (!std::ranges::all_of(buffers,
                             [&](auto one) { return std::ranges::equal(one, plaintext); })) {
        fail("what was read is not the plaintext");
    }
}

void changing_write(const Arguments& arguments) {
    const UniqueFd file = open_volume(arguments.at(0));
    const Mapping memory(volume_bytes);
    const auto bytes = memory.bytes();
    std::ranges::fill(bytes, 'a');
    {
        const std::jthread meddler([&](const std::stop_token& stop) {
            for (std::size_t at = 0; !stop.stop_requested(); at = (at + 509) % volume_bytes) {
                std::atomic_ref(bytes[at]) ^= 'a' ^ 'b';
            }
        });
        checked(::pwrite(file.get(), bytes.data(), volume_bytes, 0), "write");
    }
    checked(::pread(file.get(), bytes.data(), volume_bytes, 0), "read");
    if (!std::ranges::all_of(bytes, [](u8 byte) { return byte == 'a' || byte == 'b'; })) {
        fail("the volume has a byte that the buffer never had");
    }
}

void zero_out(const Arguments& arguments) {
    const u64 range[] = {0, std::stoull(arguments.at(1))};
    checked(::ioctl(open_volume(arguments.at(0)).get(), BLKZEROOUT, range), "zero the volume");
}

}  // namespace gpucrypt::test
