// SPDX-License-Identifier: GPL-2.0-only OR MIT
// Failures. Their text names the cause and, where there is one, the remedy.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace gpucrypt {

enum ExitStatus {
    exit_ok = 0,
    exit_failure = 1,
    exit_usage = 2,
    exit_distrusted = 3,
    exit_unsuitable = 4,
};

/// The engine has given wrong results, so a supervisor must not start it again.
class Distrusted : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

/// The GPU or the module cannot be used as it is, so starting again would not help.
class Unsuitable : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) {
    throw std::runtime_error(fmt::format(text, std::forward<Args>(args)...));
}

inline std::string describe_errno(int number = errno) {
    return std::generic_category().message(number);
}

/// Passes on the result of a system call, unless it is negative.
template <class Result>
Result checked(Result result, std::string_view action) {
    if (result < 0) {
        fail("cannot {}: {}", action, describe_errno());
    }
    return result;
}

}  // namespace gpucrypt
