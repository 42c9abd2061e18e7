# Cargo builds the libraries and the command; CMake only asks it to.
find_program(PROFTUNE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(PROFTUNE_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo puts what it builds")
set(proftune_built "${PROFTUNE_CARGO_TARGET_DIR}/release")

add_custom_target(proftune_cargo ALL
  COMMAND "${PROFTUNE_CARGO}" build --release --locked --target-dir "${PROFTUNE_CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL VERBATIM)
