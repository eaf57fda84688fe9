// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <csignal>

#include "tests/guest/helper/helper.h"
#include "tests/support/stretch_service.h"

namespace gpucrypt::test {

void stretch_worker(const Arguments& arguments) {
    static Stretch* service = nullptr;
    Arguments words = {"stretch", "--engine=emulated"};
    std::vector<char*> pointers;
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    const auto make = [&](const worker::Setup& /*setup*/) {
        auto made = std::make_unique<Stretch>();
        service = made.get();
        service->error = arguments.size() > 1 ? 1 : 0;
        (void)std::signal(SIGUSR1, [](int) { service->error = 1; });
        return made;
    };
    std::exit(worker::run("stretch", std::stoi(arguments.at(0)), static_cast<int>(words.size()),
                          pointers.data(), make));
}

}  // namespace gpucrypt::test
