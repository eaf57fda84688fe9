# SPDX-License-Identifier: GPL-2.0-only OR MIT
add_library(measure STATIC cli/measure/forecast.cpp cli/measure/gcrypt.cpp cli/measure/transport.cpp)
find_library(GCRYPT gcrypt REQUIRED)
target_link_libraries(measure PUBLIC cuda_engine ${GCRYPT})

add_library(cli STATIC
  cli/support/files.cpp cli/support/machine.cpp cli/support/platform.cpp cli/support/queries.cpp
  cli/devices/ciphers.cpp cli/devices/conversion.cpp cli/devices/devices.cpp cli/devices/mapper.cpp
  cli/devices/opened.cpp cli/devices/stack.cpp cli/devices/veracrypt.cpp cli/devices/volume.cpp
  cli/settings/claims.cpp cli/settings/contents.cpp cli/settings/lookup.cpp cli/settings/saving.cpp
  cli/settings/state_files.cpp
  cli/measure/burn_in.cpp cli/measure/comparison.cpp cli/measure/reader.cpp
  cli/measure/scratch_volume.cpp
  cli/status/bindings.cpp cli/status/dashboard.cpp cli/status/explanation.cpp cli/status/holds.cpp
  cli/status/processes.cpp cli/status/rates.cpp cli/status/snapshot.cpp cli/status/status_json.cpp
  cli/status/status_prometheus.cpp cli/status/status_text.cpp
  cli/doctor/config_check.cpp cli/doctor/diagnosis.cpp cli/doctor/facts.cpp cli/doctor/storage.cpp
  cli/doctor/storage_diagnosis.cpp
  cli/commands/advice.cpp cli/commands/bench.cpp cli/commands/bench_report.cpp
  cli/commands/commands.cpp cli/commands/quarantine_command.cpp cli/commands/volume_commands.cpp
  cli/commands/workers.cpp cli/commands/top.cpp)
target_link_libraries(cli PUBLIC measure settings worker_options)
foreach(name blkid cryptsetup devmapper mount ncursesw tinfo udev)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(cli PUBLIC ${${name}_LIBRARY})
endforeach()

add_executable(gpucrypt cli/main.cpp)
target_link_libraries(gpucrypt PRIVATE cli)

add_executable(gpucrypt-guest guest_agent/devices.cpp guest_agent/main.cpp guest_agent/relay.cpp)
target_link_libraries(gpucrypt-guest PRIVATE settings worker)
