// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/support/queries.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "gpu_worker/support/unique_fd.h"

namespace gpucrypt::cli {
namespace {

/// Well within the usual limit on open files.
constexpr std::size_t most_at_once = 256;

struct Child {
    pid_t pid;
    UniqueFd output;
};

/// It keeps none of our descriptors, or a stuck one would hold up whoever reads our output.
[[noreturn]] void be_child(const Query& query, int output) noexcept {
    ::dup2(output, STDOUT_FILENO);
    const int nothing = ::open("/dev/null", O_RDWR);
    ::dup2(nothing, STDIN_FILENO);
    ::dup2(nothing, STDERR_FILENO);
    ::closefrom(STDERR_FILENO + 1);
    try {
        const auto text = query();
        if (text && ::write(STDOUT_FILENO, text->data(), text->size()) == std::ssize(*text)) {
            ::_exit(exit_ok);
        }
    } catch (const std::exception&) {
        // A failure is an answer like any other.
    }
    ::_exit(exit_failure);
}

Child start(const Query& query) {
    std::array<int, 2> ends{};
    checked(::pipe(ends.data()), "create a pipe");
    UniqueFd reader(ends[0]);
    const UniqueFd writer(ends[1]);
    const pid_t pid = checked(::fork(), "start a process");
    if (pid == 0) {
        be_child(query, writer.get());
    }
    return {pid, std::move(reader)};
}

Answer collect(const Child& child, Clock::time_point deadline) {
    std::string text;
    std::array<char, 4096> buffer{};
    while (wait_for_input(child.output.get(), time_until(deadline))) {
        const ssize_t count = ::read(child.output.get(), buffer.data(), buffer.size());
        if (count <= 0) {
            int status = -1;
            ::waitpid(child.pid, &status, 0);
            return {status == 0 ? std::optional(text) : std::nullopt};
        }
        text.append(buffer.data(), count);
    }
    ::kill(child.pid, SIGKILL);
    return {std::nullopt, true};
}

}  // namespace

std::vector<Answer> run_queries(const std::vector<Query>& queries, std::chrono::seconds limit) {
    std::vector<Answer> answers;
    while (answers.size() < queries.size()) {
        std::vector<Child> children;
        const std::size_t end = std::min(answers.size() + most_at_once, queries.size());
        for (std::size_t i = answers.size(); i < end; ++i) {
            children.push_back(start(queries[i]));
        }
        const auto deadline = Clock::now() + limit;
        for (const Child& child : children) {
            answers.push_back(collect(child, deadline));
        }
    }
    return answers;
}

Query command(std::vector<std::string> words) {
    return [words = std::move(words)]() mutable -> std::optional<std::string> {
        const char* path = std::getenv("PATH");
        ::setenv("PATH", fmt::format("{}:/usr/sbin:/sbin", path ? path : "/usr/bin").c_str(), 1);
        std::vector<char*> arguments(words.size() + 1);
        std::ranges::transform(words, arguments.begin(), [](auto& word) { return word.data(); });
        ::execvp(arguments[0], arguments.data());
        return std::nullopt;
    };
}

}  // namespace gpucrypt::cli
