// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a guest's agent and the host's worker say over virtio-serial: a JSON object a line.
//
//   guest  hello     the worker stops its engine and marks the arena
//   host   ready     the agent attaches, and the module clears the arena
//   guest  start     the engine may run, from ring position zero
//   guest  wake      any number of times
//   guest  stop
//   host   stopped   the agent vouches for that to the module
//
// A port outlives the processes at its ends, so each packet names the conversation that it
// belongs to. Both sides skip other conversations, unknown fields and lines that make no sense.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu_worker/module/module_device.h"

namespace gpucrypt::guest {

inline constexpr const char* port_name = "org.gpucrypt.link";
inline constexpr std::size_t longest_line = 1024;

enum class Kind { hello, ready, start, wake, stop, stopped };

struct Packet {
    Kind kind;
    u32 conversation = 0;
    u32 protocol = GPUCRYPT_PROTOCOL;
    u32 cpus = 0;             ///< In hello.
    Offer offer{};            ///< In ready, if the protocol is ours.
    u32 release_after_s = 0;  ///< In ready: stop after so long with no gain. Zero for never.
};

std::string encode(const Packet& packet);

/// Cuts a stream into packets, and holds no more than a line of it.
class Decoder {
public:
    std::vector<Packet> feed(std::string_view bytes);

private:
    std::string line_;
};

}  // namespace gpucrypt::guest
