# SPDX-License-Identifier: GPL-2.0-only OR MIT
add_library(cli STATIC
  cli/commands.cpp cli/diagnosis.cpp cli/errands.cpp cli/explanation.cpp cli/facts.cpp
  cli/snapshot.cpp cli/status_data.cpp cli/status_text.cpp cli/storage.cpp
  cli/storage_diagnosis.cpp)
target_link_libraries(cli PUBLIC cuda_engine)

add_executable(gpucrypt cli/main.cpp)
target_link_libraries(gpucrypt PRIVATE cli bench)

add_executable(gpucrypt-guest guest_agent/devices.cpp guest_agent/main.cpp guest_agent/relay.cpp)
target_link_libraries(gpucrypt-guest PRIVATE worker)
