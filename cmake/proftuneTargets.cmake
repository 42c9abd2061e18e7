# Defines the targets, alike for a build tree and an installed prefix. Any further argument goes to add_library.
function(proftune_import_targets version headers libraries programs)
  string(REGEX MATCH "^[0-9]+" major "${version}")

  add_library(proftune::proftune SHARED IMPORTED ${ARGN})
  set_target_properties(proftune::proftune PROPERTIES
    IMPORTED_LOCATION "${libraries}/libproftune.so.${version}"
    IMPORTED_SONAME "libproftune.so.${major}"
    INTERFACE_INCLUDE_DIRECTORIES "${headers}")

  # Rust's standard library needs these. They are flags, since a bare "util" could name one of the user's targets.
  add_library(proftune::static STATIC IMPORTED ${ARGN})
  set_target_properties(proftune::static PROPERTIES
    IMPORTED_LOCATION "${libraries}/libproftune.a"
    INTERFACE_INCLUDE_DIRECTORIES "${headers}"
    INTERFACE_LINK_OPTIONS "LINKER:--gc-sections"
    INTERFACE_LINK_LIBRARIES "-lpthread;-ldl;-lm;-lrt;-lutil")

  # A program names none of its functions, so the linker is told to keep it. The stub is what the linker reads.
  add_library(proftune::accelerator INTERFACE IMPORTED ${ARGN})
  set(stub "${libraries}/proftune-link/libproftune-accelerator-stub.so")
  set_target_properties(proftune::accelerator PROPERTIES
    INTERFACE_LINK_OPTIONS "LINKER:--push-state,--no-as-needed,${stub},--pop-state,-rpath,${libraries}")

  # A module file suits only the compiler that made it, so the user's own builds them.
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if("Fortran" IN_LIST languages AND NOT TARGET proftune_fortran)
    set(modules "${CMAKE_CURRENT_BINARY_DIR}/proftune_modules")
    add_library(proftune_fortran STATIC EXCLUDE_FROM_ALL "${headers}/proftune.f90" "${headers}/proftune_hdf5.f90")
    set_target_properties(proftune_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${modules}" POSITION_INDEPENDENT_CODE ON)
    target_include_directories(proftune_fortran PUBLIC "${modules}")
    target_link_libraries(proftune_fortran PUBLIC proftune::proftune)
    add_library(proftune::fortran ALIAS proftune_fortran)
  endif()

  add_executable(proftune::command IMPORTED ${ARGN})
  set_target_properties(proftune::command PROPERTIES IMPORTED_LOCATION "${programs}/proftune")
endfunction()
