// SPDX-License-Identifier: GPL-2.0-only OR MIT
// gpucrypt-parity
#include "service.h"

int main(int argc, char** argv) {
    return gpucrypt::worker::run(GPUCRYPT_PARITY_NAME, GPUCRYPT_PARITY_VERSION, argc, argv,
                                 gpucrypt::parity::make_service);
}
