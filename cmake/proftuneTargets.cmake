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
    INTERFACE_LINK_LIBRARIES "-lpthread;-ldl;-lm;-lrt;-lutil")

  # A program names none of its functions, so the linker is told to keep it. The stub is what the linker reads.
  add_library(proftune::accelerator INTERFACE IMPORTED ${ARGN})
  set(stub "${libraries}/proftune-link/libproftune-accelerator-stub.so")
  set_target_properties(proftune::accelerator PROPERTIES
    INTERFACE_LINK_OPTIONS "LINKER:--push-state,--no-as-needed,${stub},--pop-state,-rpath,${libraries}")

  add_executable(proftune::command IMPORTED ${ARGN})
  set_target_properties(proftune::command PROPERTIES IMPORTED_LOCATION "${programs}/proftune")
endfunction()
