// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ctr_xts_kernels/ciphers/aes/schedule.h"
#include "gpu_worker/arena/arena.h"
#include "gpu_worker/support/text.h"
#include "tests/guest/helper/helper.h"

namespace gpucrypt::test {
namespace {

std::string read_arena(const std::string& pid) {
    const UniqueFd memory(::open(("/proc/" + pid + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
    for (const std::string& line : split(read_text("/proc/" + pid + "/maps").value(), '\n')) {
        const auto range = split(line, '-');
        const auto start = static_cast<off_t>(std::stoull(range.at(0), nullptr, 16));
        u64 magic = 0;
        if (::pread(memory.get(), &magic, sizeof magic, start) > 0 && magic == GPUCRYPT_MAGIC) {
            std::string arena(std::stoull(range.at(1), nullptr, 16) - start, '\0');
            if (::pread(memory.get(), arena.data(), arena.size(), start) == std::ssize(arena)) {
                return arena;
            }
        }
    }
    fail("process {} has no arena", pid);
}

/// For both directions and both halves, as the standard has them and as the engine keeps them.
std::vector<Block> round_keys(const Bytes& key) {
    const auto tables = std::make_unique<aes::Tables>();
    tables->fill(0, 1);
    std::vector<Block> blocks;
    for (const std::size_t half : {0UL, sizeof(KeyWords)}) {
        KeyWords words{};
        std::memcpy(&words, &key.at(half), sizeof words);
        aes::Schedule schedule{};
        schedule.load<SoloTeam>(work_side, *tables, words, sizeof words);
        for (const auto* keys : {&schedule.forward, &schedule.inverse}) {
            for (Block block : *keys) {
                blocks.push_back(block);
                std::ranges::transform(block.w, block.w, rotate_left<16>);
                blocks.push_back(block);
            }
        }
    }
    return blocks;
}

}  // namespace

void search_arena(const Arguments& arguments) {
    const std::string arena = read_arena(arguments.at(0));
    const Bytes key = from_hex(arguments.at(1));
    const auto holds = [&](const void* bytes, std::size_t size) {
        return ::memmem(arena.data(), arena.size(), bytes, size) != nullptr;
    };
    std::vector<std::string> found;
    if (holds(key.data(), 16) || holds(&key.at(48), 16)) {
        found.emplace_back("key");
    }
    if (std::ranges::any_of(round_keys(key), [&](auto block) { return holds(&block, 16); })) {
        found.emplace_back("round-keys");
    }
    if (holds(arguments.at(2).data(), arguments.at(2).size())) {
        found.emplace_back("plaintext");
    }
    // A search that has failed prints no answer, and must not pass for one that found nothing.
    if (found.empty()) {
        found.emplace_back("nothing");
    }
    fmt::print("{}\n", fmt::join(found, " "));
}

}  // namespace gpucrypt::test
