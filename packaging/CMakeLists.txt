# SPDX-License-Identifier: GPL-2.0-only OR MIT
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(GPUCRYPT_UNIT_DIR lib/systemd/system CACHE STRING "Where systemd's units go")
set(GPUCRYPT_UDEV_DIR lib/udev/rules.d CACHE STRING "Where udev's rules go")
set(GPUCRYPT_MODPROBE_DIR lib/modprobe.d CACHE STRING "Where modprobe's settings go")

install(TARGETS gpucrypt COMPONENT programs)
install(TARGETS gpucryptd gpucrypt-guest gpucrypt-parity DESTINATION ${CMAKE_INSTALL_SBINDIR}
        COMPONENT programs)
install(FILES man/gpucrypt.1 man/gpucrypt-disk-bench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
        COMPONENT programs)
install(FILES man/gpucryptd.8 man/gpucrypt-guest.8 man/gpucrypt-parity.8
        DESTINATION ${CMAKE_INSTALL_MANDIR}/man8 COMPONENT programs)
foreach(program gpucrypt gpucryptd)
  install(FILES completion.bash RENAME ${program} COMPONENT programs
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
install(DIRECTORY ../docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT programs)
install(FILES systemd/gpucrypt.target systemd/gpucryptd@.service systemd/gpucryptd-guest@.service
              systemd/gpucrypt-guest.service systemd/gpucrypt-nvidia-nodes.service
              systemd/gpucrypt-sleep.service systemd/gpucrypt-resume.service
              systemd/gpucrypt-parity.service
        DESTINATION ${GPUCRYPT_UNIT_DIR} COMPONENT programs)
# A link here is in force however the workers were started.
file(CREATE_LINK ../gpucrypt-sleep.service ${CMAKE_CURRENT_BINARY_DIR}/gpucrypt-sleep.service
     SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpucrypt-sleep.service
        DESTINATION ${GPUCRYPT_UNIT_DIR}/sleep.target.wants COMPONENT programs)
configure_file(boot/70-gpucrypt-volumes.rules.in 70-gpucrypt-volumes.rules @ONLY)
install(FILES boot/70-gpucrypt-guest.rules ${CMAKE_CURRENT_BINARY_DIR}/70-gpucrypt-volumes.rules
        DESTINATION ${GPUCRYPT_UDEV_DIR} COMPONENT programs)
# These are read from /etc whatever the prefix. Files that are there already stay.
foreach(file gpucryptd.conf volumes.conf)
  install(CODE "
    if(NOT EXISTS \"\$ENV{DESTDIR}/etc/gpucrypt/${file}\")
      file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/${file}\" DESTINATION /etc/gpucrypt)
    endif()" COMPONENT programs)
endforeach()

install(FILES prometheus-alerts.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/gpucrypt COMPONENT programs)
install(PROGRAMS ../benchmarks/disk ../benchmarks/disk-jobs.sh ../benchmarks/plots.py
        DESTINATION ${CMAKE_INSTALL_DATADIR}/gpucrypt COMPONENT programs)
file(RELATIVE_PATH disk ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/gpucrypt/disk)
file(CREATE_LINK ${disk} ${CMAKE_CURRENT_BINARY_DIR}/gpucrypt-disk-bench SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpucrypt-disk-bench DESTINATION ${CMAKE_INSTALL_BINDIR}
        COMPONENT programs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gpucrypt)
install(TARGETS gpucrypt-worker EXPORT gpucrypt-targets ARCHIVE COMPONENT development
        FILE_SET HEADERS COMPONENT development)
install(EXPORT gpucrypt-targets NAMESPACE gpucrypt:: DESTINATION ${package_dir}
        COMPONENT development)
write_basic_package_version_file(gpucrypt-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES gpucrypt-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/gpucrypt-config-version.cmake
        DESTINATION ${package_dir} COMPONENT development)
install(DIRECTORY ../examples DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT development)

set(source_dir src/gpucrypt-${PROJECT_VERSION})
configure_file(dkms.conf.in dkms.conf @ONLY)
install(FILES ../Kbuild ${CMAKE_CURRENT_BINARY_DIR}/dkms.conf DESTINATION ${source_dir}
        COMPONENT module)
install(DIRECTORY ../crypto_provider DESTINATION ${source_dir} COMPONENT module
        FILES_MATCHING PATTERN *.[ch] PATTERN Kbuild PATTERN *.mod.c EXCLUDE)
install(PROGRAMS keep-symbols DESTINATION ${source_dir} COMPONENT module)
install(FILES ../crypto_provider/include/gpucrypt_service.h
              ../examples/parity/gpucrypt_parity.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gpucrypt/kernel COMPONENT module)
install(FILES boot/modprobe.conf RENAME gpucrypt.conf DESTINATION ${GPUCRYPT_MODPROBE_DIR}
        COMPONENT module)
install(PROGRAMS boot/initramfs-modules boot/initramfs-settings
        DESTINATION ${CMAKE_INSTALL_DATADIR}/gpucrypt COMPONENT module)

# Each generator looks in one place, whatever the prefix.
set(GPUCRYPT_INITRAMFS initramfs-tools dracut mkinitcpio CACHE STRING "Which generators get a hook")
set(initramfs-tools_hook /usr/share/initramfs-tools/hooks gpucrypt)
set(dracut_hook /usr/lib/dracut/modules.d/50gpucrypt module-setup.sh)
set(mkinitcpio_hook /usr/lib/initcpio/install gpucrypt)
foreach(generator IN LISTS GPUCRYPT_INITRAMFS)
  list(GET ${generator}_hook 0 folder)
  list(GET ${generator}_hook 1 name)
  configure_file(boot/${generator}.in ${generator} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/${generator} DESTINATION ${folder} RENAME ${name}
          COMPONENT module)
endforeach()
if(mkinitcpio IN_LIST GPUCRYPT_INITRAMFS)
  install(FILES boot/mkinitcpio.conf DESTINATION /etc/mkinitcpio.conf.d RENAME zz-gpucrypt.conf
          COMPONENT module)
endif()
