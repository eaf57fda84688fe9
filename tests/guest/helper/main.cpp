// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <map>

#include "gpu_worker/support/error.h"
#include "tests/guest/helper/helper.h"

int main(int argc, char** argv) try {
    using namespace gpucrypt::test;
    const std::map<std::string, void (*)(const Arguments&)> commands = {
        {"export-vectors", export_vectors},
        {"kcapi-vectors", kcapi_vectors},
        {"sweep-gaps", sweep_gaps},
        {"search-arena", search_arena},
        {"bad-attach", bad_attach},
        {"stretch-worker", stretch_worker},
        {"fscrypt", encrypt_folder},
        {"hold-pattern", hold_pattern},
        {"paired-reads", paired_reads},
        {"scattered-io", scattered_io},
        {"truecrypt", make_truecrypt_container},
        {"changing-write", changing_write},
        {"zero-out", zero_out}};
    const Arguments words(argv + 1, argv + argc);
    const auto command = commands.at(words.at(0));
    command({words.begin() + 1, words.end()});
    return gpucrypt::exit_ok;
} catch (const std::exception& error) {
    (void)std::fprintf(stderr, "guest-helper: %s\n", error.what());
    return dynamic_cast<const gpucrypt::Distrusted*>(&error) != nullptr ? gpucrypt::exit_distrusted
                                                                        : gpucrypt::exit_failure;
}
