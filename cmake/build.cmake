# Cargo builds the libraries and the command; CMake only asks it to.
find_program(PROFTUNE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
find_program(PROFTUNE_NM nm REQUIRED)
find_program(PROFTUNE_OBJCOPY objcopy REQUIRED)
set(cargo_folder "${PROJECT_BINARY_DIR}/cargo")
if(NOT "$ENV{CARGO_TARGET_DIR}" STREQUAL "")
  get_filename_component(cargo_folder "$ENV{CARGO_TARGET_DIR}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
endif()
set(PROFTUNE_CARGO_TARGET_DIR "${cargo_folder}" CACHE PATH "Where Cargo puts what it builds")
set(PROFTUNE_CARGO_PROFILE release CACHE STRING "release, or dev for a quick build that runs slower")
set(PROFTUNE_CARGO_TARGET "" CACHE STRING "Rust's name of the platform to build for, if not this machine's")

# The results are copied out, so that builds can share Cargo's folder, and the loader finds the library by its SONAME.
set(proftune_built "${PROJECT_BINARY_DIR}/built")
set(proftune_soname "libproftune.so.${proftune_major}")
set(proftune_shared "libproftune.so.${proftune_version}")
string(REGEX REPLACE "^dev$" debug cargo_output "${PROFTUNE_CARGO_PROFILE}")
set(cargo_platform "")
if(PROFTUNE_CARGO_TARGET)
  set(cargo_platform "--target=${PROFTUNE_CARGO_TARGET}")
  set(cargo_output "${PROFTUNE_CARGO_TARGET}/${cargo_output}")
endif()
set(cargo_output "${PROFTUNE_CARGO_TARGET_DIR}/${cargo_output}")
# The command writes some of the files that are installed.
set(proftune_run ${CMAKE_CROSSCOMPILING_EMULATOR} "${proftune_built}/proftune")
file(MAKE_DIRECTORY "${proftune_built}")
file(CREATE_LINK "${proftune_shared}" "${proftune_built}/${proftune_soname}" SYMBOLIC)
file(CREATE_LINK "${proftune_soname}" "${proftune_built}/libproftune.so" SYMBOLIC)

# MAKEFLAGS names a job server that make does not pass on to this command.
add_custom_target(proftune_cargo ALL
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MFLAGS
          "${PROFTUNE_CARGO}" build --profile "${PROFTUNE_CARGO_PROFILE}" --locked ${cargo_platform}
          --target-dir "${PROFTUNE_CARGO_TARGET_DIR}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${cargo_output}/libproftune.so" "${proftune_built}/${proftune_shared}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${cargo_output}/proftune" "${proftune_built}"
  COMMAND "${CMAKE_COMMAND}" "-DFROM=${cargo_output}/libproftune.a" "-DTO=${proftune_built}/libproftune.a"
          "-DNM=${PROFTUNE_NM}" "-DOBJCOPY=${PROFTUNE_OBJCOPY}" -P "${CMAKE_CURRENT_LIST_DIR}/static_library.cmake"
  COMMAND ${proftune_run} link-files --out "${proftune_built}"
  BYPRODUCTS "${proftune_built}/${proftune_shared}" "${proftune_built}/libproftune.a" "${proftune_built}/proftune"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building proftune with Cargo"
  USES_TERMINAL VERBATIM)

include("${CMAKE_CURRENT_LIST_DIR}/proftuneTargets.cmake")
proftune_import_targets(${proftune_version} "${PROJECT_SOURCE_DIR}/include" "${proftune_built}" "${proftune_built}"
  GLOBAL)
foreach(target proftune static accelerator command)
  add_dependencies(proftune::${target} proftune_cargo)
endforeach()
