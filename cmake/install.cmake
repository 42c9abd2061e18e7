include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(proftune_soname "libproftune.so.${PROJECT_VERSION_MAJOR}")
set(proftune_shared "libproftune.so.${PROJECT_VERSION}")
# What Rust's standard library needs from the system when it is linked statically.
set(proftune_system_libraries pthread dl m rt util)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/proftune")

file(CREATE_LINK "${proftune_shared}" "${PROJECT_BINARY_DIR}/${proftune_soname}" SYMBOLIC)
file(CREATE_LINK "${proftune_soname}" "${PROJECT_BINARY_DIR}/libproftune.so" SYMBOLIC)
install(PROGRAMS "${proftune_built}/libproftune.so" TYPE LIB RENAME "${proftune_shared}")
install(FILES "${PROJECT_BINARY_DIR}/${proftune_soname}" "${PROJECT_BINARY_DIR}/libproftune.so"
              "${proftune_built}/libproftune.a" TYPE LIB)
install(PROGRAMS "${proftune_built}/proftune" TYPE BIN)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE-APACHE LICENSE-MIT TYPE DOC)

configure_package_config_file(cmake/proftuneConfig.cmake.in proftuneConfig.cmake
  INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(proftuneConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/proftuneConfig.cmake" "${PROJECT_BINARY_DIR}/proftuneConfigVersion.cmake"
  DESTINATION "${package_folder}")

# Relative to the .pc file, so that the prefix can be chosen at installation, or moved after it.
file(RELATIVE_PATH proftune_pc_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN proftune_system_libraries " -l" proftune_pc_system_libraries)
configure_file(cmake/proftune.pc.in proftune.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/proftune.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
