// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "gpu_worker/engine/host_engine.h"

namespace gpucrypt {

std::unique_ptr<Engine> make_emulated_engine(int gpu) {
    return std::make_unique<HostEngine<InTurn<SoloTeam>, AllCiphers>>(gpu);
}

}  // namespace gpucrypt
