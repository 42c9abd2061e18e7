include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(PROGRAMS "${proftune_built}/${proftune_shared}" TYPE LIB)
install(FILES "${proftune_built}/${proftune_soname}" "${proftune_built}/libproftune.so"
              "${proftune_built}/libproftune.a" TYPE LIB)
install(PROGRAMS "${proftune_built}/libproftune-accelerator.so.0" TYPE LIB)
install(DIRECTORY "${proftune_built}/proftune-link" TYPE LIB)
install(PROGRAMS "${proftune_built}/proftune" TYPE BIN)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY "${proftune_manual}" TYPE MAN)
install(DIRECTORY "${proftune_completions}/" TYPE DATA)
install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/proftune")

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/proftune")
configure_package_config_file(cmake/proftuneConfig.cmake.in proftuneConfig.cmake INSTALL_DESTINATION "${package_folder}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(proftuneConfigVersion.cmake VERSION ${proftune_version} COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/proftuneConfig.cmake" "${PROJECT_BINARY_DIR}/proftuneConfigVersion.cmake"
              cmake/proftuneTargets.cmake DESTINATION "${package_folder}")

# Relative to the .pc file, so that the prefix can be chosen at installation, or moved after it.
file(RELATIVE_PATH proftune_pc_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
get_target_property(proftune_pc_system_libraries proftune::static INTERFACE_LINK_LIBRARIES)
list(JOIN proftune_pc_system_libraries " " proftune_pc_system_libraries)
configure_file(cmake/proftune.pc.in proftune.pc @ONLY)
configure_file(cmake/proftune-accelerator.pc.in proftune-accelerator.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/proftune.pc" "${PROJECT_BINARY_DIR}/proftune-accelerator.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
