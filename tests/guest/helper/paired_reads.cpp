// SPDX-License-Identifier: GPL-2.0-only OR MIT
// AF_ALG's asynchronous interface, used as libkcapi's AIO calls use it.
#include <linux/aio_abi.h>
#include <linux/if_alg.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <cstring>

#include "gpu_worker/support/text.h"
#include "gpu_worker/support/unique_fd.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {
namespace {

constexpr std::size_t block = 16;

/// With no IV given, the socket starts from zeros.
void queue_for_encryption(const UniqueFd& stream, Bytes input) {
    const std::uint32_t operation = ALG_OP_ENCRYPT;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof operation)> control{};
    iovec data{input.data(), input.size()};
    const msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof operation);
    header->cmsg_level = SOL_ALG;
    header->cmsg_type = ALG_SET_OP;
    std::memcpy(CMSG_DATA(header), &operation, sizeof operation);
    checked(::sendmsg(stream.get(), &message, 0), "send the input");
}

}  // namespace

void paired_reads(const Arguments& /*arguments*/) {
    const sockaddr_alg name{AF_ALG, "skcipher", 0, 0, "cbc(aes)"};
    const Bytes key(block);
    const UniqueFd cipher(::socket(AF_ALG, SOCK_SEQPACKET, 0));
    checked(::bind(cipher.get(), reinterpret_cast<const sockaddr*>(&name), sizeof name), "bind");
    checked(::setsockopt(cipher.get(), SOL_ALG, ALG_SET_KEY, key.data(), key.size()), "set a key");
    const UniqueFd stream(checked(::accept(cipher.get(), nullptr, nullptr), "accept"));
    queue_for_encryption(stream, Bytes(2 * block));

    Bytes output(2 * block);
    std::array<iocb, 2> reads{};
    std::array<iocb*, 2> list{};
    for (std::size_t i = 0; i < reads.size(); ++i) {
        reads[i].aio_lio_opcode = IOCB_CMD_PREAD;
        reads[i].aio_fildes = stream.get();
        reads[i].aio_buf = reinterpret_cast<std::uintptr_t>(&output[i * block]);
        reads[i].aio_nbytes = block;
        list[i] = &reads[i];
    }
    aio_context_t context = 0;
    std::array<io_event, 2> events{};
    checked(::syscall(SYS_io_setup, 2, &context), "set up AIO");
    checked(::syscall(SYS_io_submit, context, 2, list.data()), "submit the reads");
    checked(::syscall(SYS_io_getevents, context, 2, 2, events.data(), nullptr), "await the reads");
    fmt::print("{} {} {}\n", events[0].res, events[1].res, to_hex(output));
}

}  // namespace gpucrypt::test
