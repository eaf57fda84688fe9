// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Packets over a socket or a virtio-serial port. Nothing here blocks.
#pragma once

#include "gpu_worker/guest/protocol.h"

namespace gpucrypt::guest {

class Channel {
public:
    /// `stream` is in non-blocking mode.
    explicit Channel(UniqueFd stream) : stream_(std::move(stream)) {}

    [[nodiscard]] int descriptor() const { return stream_.get(); }

    /// False if the other side is gone, or has stopped reading.
    [[nodiscard]] bool send(const Packet& packet) const {
        const std::string line = encode(packet);
        return ::write(descriptor(), line.data(), line.size()) == std::ssize(line);
    }

    /// What has arrived, or nothing at all if the other side is gone.
    std::optional<std::vector<Packet>> receive() {
        std::array<char, 4096> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
        const ssize_t count = ::read(descriptor(), buffer.data(), buffer.size());
        if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
            return std::nullopt;
        }
        return decoder_.feed({buffer.data(), count < 0 ? 0 : static_cast<std::size_t>(count)});
    }

private:
    UniqueFd stream_;
    Decoder decoder_;
};

}  // namespace gpucrypt::guest
