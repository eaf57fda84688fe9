// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/guest/protocol.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "gpu_worker/support/text.h"

namespace gpucrypt::guest {
namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 6> kind_names = {"hello", "ready", "start",
                                                        "wake",  "stop",  "stopped"};

template <class Number>
Number number(const json& object, const char* name) {
    const json& value = object.at(name);
    if (!value.is_number_unsigned() || value.get<u64>() > std::numeric_limits<Number>::max()) {
        fail("{} is out of range", name);
    }
    return value.get<Number>();
}

Offer parse_offer(const json& object) {
    Offer offer;
    offer.geometry = {number<u32>(object, "rings"), number<u32>(object, "ring_depth"),
                      number<u32>(object, "key_slots"), 0};
    offer.size = number<u64>(object, "size");
    offer.algorithms = number<u64>(object, "algorithms");
    if (object.contains("service")) {
        const auto name = object.at("service").get<std::string>();
        offer.service.version = number<u32>(object, "service_version");
        if (gpucrypt_service_valid(name.c_str(), offer.service.version) == 0) {
            fail("no such service can exist");
        }
        name.copy(offer.service.name, std::strlen(name.c_str()));
    }
    offer.engine = object.at("engine").get<std::string>();
    offer.device = object.at("device").get<std::string>();
    offer.uuid = object.at("uuid").get<std::string>();
    const Bytes id = from_hex(object.at("arena_id").get<std::string>());
    if (id.size() != offer.arena_id.size() || gpucrypt_geometry_valid(&offer.geometry) == 0 ||
        gpucrypt_uuid_valid(offer.uuid.c_str()) == 0) {
        fail("no such arena can exist");
    }
    std::ranges::copy(id, offer.arena_id.begin());
    return offer;
}

std::optional<Packet> parse(std::string_view line) try {
    const json object = json::parse(line);
    const auto* name = std::ranges::find(kind_names, object.at("type").get<std::string>());
    if (name == kind_names.end()) {
        return std::nullopt;
    }
    Packet packet{static_cast<Kind>(name - kind_names.begin()), number<u32>(object, "conversation"),
                  number<u32>(object, "protocol")};
    if (packet.protocol == GPUCRYPT_PROTOCOL && packet.kind == Kind::hello) {
        packet.cpus = number<u32>(object, "cpus");
    } else if (packet.protocol == GPUCRYPT_PROTOCOL && packet.kind == Kind::ready) {
        packet.offer = parse_offer(object);
        packet.release_after_s = number<u32>(object, "release_after_s");
    }
    return packet;
} catch (const std::exception&) {
    return std::nullopt;
}

}  // namespace

std::string encode(const Packet& packet) {
    json object = {{"type", kind_names.at(static_cast<std::size_t>(packet.kind))},
                   {"conversation", packet.conversation},
                   {"protocol", packet.protocol}};
    if (packet.kind == Kind::hello) {
        object["cpus"] = packet.cpus;
    } else if (packet.kind == Kind::ready) {
        const Offer& offer = packet.offer;
        object.update({{"rings", offer.geometry.ring_count},
                       {"ring_depth", offer.geometry.ring_depth},
                       {"key_slots", offer.geometry.key_slots},
                       {"size", offer.size},
                       {"algorithms", offer.algorithms},
                       {"arena_id", to_hex(offer.arena_id)},
                       {"engine", offer.engine},
                       {"device", offer.device},
                       {"uuid", offer.uuid},
                       {"release_after_s", packet.release_after_s}});
        if (offer.service.version != 0) {
            object.update(
                {{"service", offer.service.name}, {"service_version", offer.service.version}});
        }
    }
    // The first newline ends whatever a killed sender left unfinished.
    return "\n" + object.dump(-1, ' ', true, json::error_handler_t::replace) + "\n";
}

std::vector<Packet> Decoder::feed(std::string_view bytes) {
    std::vector<Packet> packets;
    for (const char byte : bytes) {
        if (byte != '\n') {
            line_.append(line_.size() <= longest_line ? 1 : 0, byte);
            continue;
        }
        if (!line_.empty() && line_.size() <= longest_line) {
            if (auto packet = parse(line_)) {
                packets.push_back(std::move(*packet));
            }
        }
        line_.clear();
    }
    return packets;
}

}  // namespace gpucrypt::guest
