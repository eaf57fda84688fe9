# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Workers read volumes.conf too.
add_library(settings STATIC cli/config_lines.cpp cli/names.cpp cli/settings.cpp)
target_link_libraries(settings PUBLIC support)

add_library(measure STATIC cli/measure/forecast.cpp cli/measure/gcrypt.cpp cli/measure/transport.cpp)
find_library(GCRYPT gcrypt REQUIRED)
target_link_libraries(measure PUBLIC cuda_engine ${GCRYPT})

add_library(cli STATIC
  cli/advice.cpp cli/burn_in.cpp cli/claims.cpp cli/commands.cpp cli/config_check.cpp
  cli/devices.cpp cli/diagnosis.cpp cli/explanation.cpp cli/facts.cpp cli/holds.cpp
  cli/bindings.cpp cli/contents.cpp cli/lookup.cpp cli/mapper.cpp cli/platform.cpp cli/processes.cpp cli/quarantine_command.cpp
  cli/queries.cpp cli/run_files.cpp cli/snapshot.cpp cli/stack.cpp cli/status_json.cpp
  cli/status_prometheus.cpp cli/status_text.cpp cli/storage.cpp cli/storage_diagnosis.cpp
  cli/volume.cpp cli/volume_commands.cpp)
target_link_libraries(cli PUBLIC measure settings worker_options)
foreach(name blkid cryptsetup devmapper udev)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(cli PUBLIC ${${name}_LIBRARY})
endforeach()

add_executable(gpucrypt cli/main.cpp)
target_link_libraries(gpucrypt PRIVATE cli)

add_executable(gpucrypt-guest guest_agent/devices.cpp guest_agent/main.cpp guest_agent/relay.cpp)
target_link_libraries(gpucrypt-guest PRIVATE settings worker)
