// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The worker's side of the parity service.
#pragma once

#include <gpucrypt/worker.h>

#include "gpucrypt_parity.h"

namespace gpucrypt::parity {

std::unique_ptr<worker::Service> make_service(const worker::Setup& setup);

}  // namespace gpucrypt::parity
