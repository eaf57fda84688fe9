// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tests/support/lockstep_engine.h"

#include "gpu_worker/engine/host_engine.h"
#include "tests/support/lockstep_team.h"

namespace gpucrypt::test {

std::unique_ptr<Engine> make_lockstep_engine() {
    return std::make_unique<HostEngine<InTurn<LockstepTeam>, AllCiphers>>(0, 2);
}

}  // namespace gpucrypt::test
