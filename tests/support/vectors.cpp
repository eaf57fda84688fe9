// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/support/vectors.h"

#include <algorithm>
#include <fstream>
#include <map>

namespace gpucrypt::test {
namespace {

using Record = std::map<std::string, std::string>;

Vector to_vector(const std::string& mode, bool decrypt, Record& record) {
    static const std::map<std::string, std::array<Op, 2>> ops = {
        {"XTS", {Op::xts_encrypt, Op::xts_decrypt}},
        {"CBC", {Op::cbc_encrypt, Op::cbc_decrypt}},
        {"ECB", {Op::ecb_encrypt, Op::ecb_decrypt}},
        {"CTR", {Op::ctr, Op::ctr}}};
    // XTS's files have their own names for things, and only one of each pair is there.
    Vector vector{{ops.at(mode).at(decrypt ? 1 : 0),
                   from_hex(record["KEY"] + record["Key"]),
                   {},
                   from_hex(record["PLAINTEXT"] + record["PT"])},
                  from_hex(record["CIPHERTEXT"] + record["CT"])};
    std::ranges::copy(from_hex(record["IV"] + record["i"]), vector.message.iv.begin());
    if (record.contains("DataUnitSeqNumber")) {
        const u64 number = std::stoull(record["DataUnitSeqNumber"]);
        std::memcpy(vector.message.iv.data(), &number, sizeof number);
    }
    if (decrypt) {
        std::swap(vector.message.data, vector.expected);
    }
    return vector;
}

void read_file(const std::filesystem::path& path, const std::string& mode,
               std::vector<Vector>& vectors) {
    std::ifstream file(path);
    Record record;
    bool decrypt = false;
    for (std::string line; std::getline(file, line);) {
        std::erase(line, '\r');
        decrypt = line.starts_with("[") ? line == "[DECRYPT]" : decrypt;
        const auto words = split(line, ' ');
        if (words.size() != 3 || words[1] != "=") {
            continue;
        }
        record[words[0]] = words[2];
        if (record.count("PLAINTEXT") + record.count("CIPHERTEXT") + record.count("PT") +
                record.count("CT") ==
            2) {
            if (!record.contains("DataUnitLen") || std::stoi(record["DataUnitLen"]) % 8 == 0) {
                vectors.push_back(to_vector(mode, decrypt, record));
            }
            record.clear();
        }
    }
}

std::filesystem::path folder(const char* variable, const char* usual) {
    const char* chosen = ::secure_getenv(variable);
    return chosen != nullptr ? chosen : usual;
}

std::filesystem::path cryptographys_folder() {
    return folder("GPUCRYPT_VECTORS",
                  "/usr/lib/python3/dist-packages/cryptography_vectors/ciphers");
}

std::vector<BlockVector> load_blocks(CipherId cipher) {
    std::vector<BlockVector> blocks;
    if (cipher == CipherId::sm4) {
        std::vector<Vector> vectors;
        read_file(cryptographys_folder() / "SM4/draft-ribose-cfrg-sm4-10-ecb.txt", "ECB", vectors);
        for (const auto& [message, expected] : vectors) {
            for (std::size_t at = 0; at < expected.size(); at += block_bytes) {
                blocks.push_back({to_hex(message.key),
                                  to_hex(std::span(message.data).subspan(at, block_bytes)),
                                  to_hex(std::span(expected).subspan(at, block_bytes))});
            }
        }
        return blocks;
    }
    std::ifstream file(
        folder("GPUCRYPT_BLOCK_VECTORS", "/usr/share/crypto++/TestData") /
        fmt::format("{}{}.dat", name_of(cipher), cipher == CipherId::camellia ? "" : "v"));
    for (BlockVector block; file >> block.key >> block.plaintext >> block.ciphertext;) {
        blocks.push_back(block);
    }
    return blocks;
}

}  // namespace

std::vector<Vector> load_vectors(CipherId cipher) {
    const auto blocks = load_blocks(cipher);
    std::vector<Vector> vectors;
    for (const BlockVector& data : blocks) {
        for (const BlockVector& tweak : blocks) {
            if (data.key.size() == tweak.key.size()) {
                std::ranges::copy(xts_vectors_from(cipher, data, tweak),
                                  std::back_inserter(vectors));
            }
        }
    }
    return vectors;
}

std::vector<Vector> load_vectors(const std::string& mode) {
    const std::filesystem::path root = cryptographys_folder() / "AES";
    std::vector<Vector> vectors;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / mode)) {
        if (entry.is_regular_file()) {
            read_file(entry.path(), mode, vectors);
        }
    }
    return vectors;
}

}  // namespace gpucrypt::test
