// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/devices/ciphers.h"

#include <algorithm>

#include "gpu_worker/arena/operation.h"
#include "gpu_worker/support/error.h"
#include "gpu_worker/support/text.h"

namespace gpucrypt::cli {

Cascade parse_cascade(const std::string& text) {
    std::string plain = lower_case(trimmed(text));
    if (plain == "cascade") {
        return {"aes", "twofish", "serpent"};
    }
    std::ranges::replace_if(
        plain, [](char c) { return std::string_view("()_+, ").find(c) != std::string::npos; }, '-');
    Cascade cascade = split(plain, '-');
    std::erase_if(cascade, [](const std::string& word) {
        return word == "xts" || word == "plain" || word == "plain64";
    });
    const auto is_ours = [](const std::string& word) {
        return std::ranges::count(cipher_names, word) != 0;
    };
    return cascade.size() <= 3 && std::ranges::all_of(cascade, is_ours) ? cascade : Cascade();
}

Cascade require_cascade(const std::string& text) {
    Cascade cascade = parse_cascade(text);
    if (cascade.empty()) {
        fail(
            "'{}' is not AES, Serpent, Twofish, Camellia, SM4 or a cascade of up to three of them, "
            "in XTS",
            printable(text));
    }
    return cascade;
}

std::string name_of_cascade(const Cascade& cascade) {
    std::string name;
    for (std::string cipher : cascade) {
        const auto end = cipher == "aes" || cipher == "sm4" ? cipher.end() : cipher.begin() + 1;
        std::transform(cipher.begin(), end, cipher.begin(), [](u8 c) { return std::toupper(c); });
        name += (name.empty() ? "" : "-") + cipher;
    }
    return name;
}

}  // namespace gpucrypt::cli
