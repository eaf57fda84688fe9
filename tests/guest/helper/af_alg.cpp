// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Requests to the module through libkcapi.
#include <kcapi.h>

#include <algorithm>
#include <fstream>

#include "tests/guest/helper/helper.h"
#include "tests/support/vectors.h"

namespace gpucrypt::test {
namespace {

class Socket {
public:
    Socket(Operation operation, const Bytes& key) : decrypts_(decrypts(operation.op)) {
        const std::string driver =
            fmt::format("gpu-{:.3}-{}", Operation(operation.op).name(), name_of(operation.cipher));
        kcapi_handle* handle = nullptr;
        if (kcapi_cipher_init(&handle, driver.c_str(), 0) != 0) {
            fail("cannot open {}", driver);
        }
        handle_.reset(handle);
        if (kcapi_cipher_setkey(handle, key.data(), key.size()) != 0) {
            fail("{} refused a key", driver);
        }
    }

    [[nodiscard]] Bytes crypt(const Bytes& iv, const Bytes& input) const {
        Bytes output(input.size());
        const auto call = decrypts_ ? kcapi_cipher_decrypt : kcapi_cipher_encrypt;
        const ssize_t length = call(handle_.get(), input.data(), input.size(), iv.data(),
                                    output.data(), output.size(), KCAPI_ACCESS_SENDMSG);
        output.resize(std::max<ssize_t>(length, 0));
        return output;
    }

private:
    bool decrypts_;
    std::unique_ptr<kcapi_handle, void (*)(kcapi_handle*)> handle_{nullptr, kcapi_cipher_destroy};
};

}  // namespace

/// Prints about fifty vectors of each mode of AES, or of the cipher that is named.
void export_vectors(const Arguments& arguments) {
    const auto print = [](const std::vector<Vector>& vectors) {
        for (std::size_t i = 0; i < vectors.size(); i += vectors.size() / 100 * 2 + 1) {
            const auto& [message, expected] = vectors[i];
            fmt::print("{} {} {} {} {}\n", message.operation().number(), to_hex(message.key),
                       to_hex(message.iv), to_hex(message.data), to_hex(expected));
        }
    };
    for (const CipherId cipher : other_ciphers) {
        if (std::ranges::count(arguments, name_of(cipher)) != 0) {
            return print(load_vectors(cipher));
        }
    }
    for (const char* mode : {"XTS", "CBC", "ECB", "CTR"}) {
        print(load_vectors(mode));
    }
}

void kcapi_vectors(const Arguments& arguments) {
    std::ifstream file(arguments.at(0));
    int count = 0;
    for (std::string line; std::getline(file, line); ++count) {
        const auto words = split(line, ' ');
        const Socket socket(Operation::of(std::stoi(words.at(0))), from_hex(words.at(1)));
        const Bytes result = socket.crypt(from_hex(words.at(2)), from_hex(words.at(3)));
        if (result != from_hex(words.at(4))) {
            fail("got '{}' for {}", to_hex(result), line);
        }
    }
    fmt::print("{}\n", count);
}

void sweep_gaps(const Arguments& arguments) {
    const std::chrono::microseconds step(std::stoi(arguments.at(0)));
    const std::chrono::microseconds last(std::stoi(arguments.at(1)));
    const Socket socket(Op::ctr, Bytes(16));
    for (Duration gap{}; gap < last; gap += step) {
        for (const auto until = Clock::now() + gap; Clock::now() < until;) {
        }
        // AES-128 of zeros under a key of zeros.
        if (to_hex(socket.crypt(Bytes(16), Bytes(16))) != "66e94bd4ef8a2c3b884cfa59ca342b2e") {
            fail("a wrong result after a gap of {} ns", gap.count());
        }
    }
}

}  // namespace gpucrypt::test
