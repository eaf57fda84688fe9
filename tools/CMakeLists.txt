# SPDX-License-Identifier: GPL-2.0-only OR MIT
find_library(CRYPTSETUP cryptsetup REQUIRED)
add_library(cli STATIC
  cli/advice.cpp cli/burn_in.cpp cli/commands.cpp cli/config_check.cpp cli/config_lines.cpp
  cli/diagnosis.cpp cli/explanation.cpp cli/facts.cpp cli/identify.cpp cli/processes.cpp
  cli/quarantine_command.cpp cli/queries.cpp
  cli/settings.cpp cli/snapshot.cpp cli/status_json.cpp cli/status_prometheus.cpp
  cli/status_text.cpp cli/storage.cpp cli/storage_diagnosis.cpp cli/volume.cpp
  cli/volume_commands.cpp)
target_link_libraries(cli PUBLIC bench worker_options ${CRYPTSETUP})

add_executable(gpucrypt cli/main.cpp)
target_link_libraries(gpucrypt PRIVATE cli)

add_executable(gpucrypt-guest guest_agent/devices.cpp guest_agent/main.cpp guest_agent/relay.cpp)
target_link_libraries(gpucrypt-guest PRIVATE worker)
