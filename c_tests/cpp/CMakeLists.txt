# The C++ headers. CMake would otherwise take them for the system's, and hide their warnings.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
get_target_property(installed_headers proftune::proftune INTERFACE_INCLUDE_DIRECTORIES)
include_directories(SYSTEM ${HDF5_INCLUDE_DIRS})

set(programs "")
foreach(test tuning explain repack profiles flow timers)
  choose_arguments(${test})
  customer_test(hpp_${test} ${test}.cpp proftune::proftune ${arguments})
  list(APPEND programs $<TARGET_FILE:hpp_${test}>)
endforeach()
customer_test(hpp_no_timers no_timers.cpp headers)
add_test(NAME hpp_reaches_all
  COMMAND bash "${PROJECT_SOURCE_DIR}/reaches_all.sh" $<TARGET_FILE:proftune::proftune> ${programs})

add_custom_command(OUTPUT manual.cpp DEPENDS "${root}/docs/cpp.md" VERBATIM
  COMMAND "${root}/scripts/doc_sample.sh" "${root}/docs/cpp.md" "From a recording to HDF5" > manual.cpp)
customer_test(hpp_manual manual.cpp proftune::proftune "${root}/examples/long_names.recording")
set_tests_properties(hpp_manual PROPERTIES PASS_REGULAR_EXPRESSION "local heap.*max_size is now 128 MiB"
                                           FAIL_REGULAR_EXPRESSION "Sanitizer")

add_custom_command(OUTPUT manual_explain.cpp DEPENDS "${root}/docs/cpp.md" VERBATIM
  COMMAND "${root}/scripts/doc_sample.sh" "${root}/docs/cpp.md" "Where the time goes" > manual_explain.cpp)
customer_test(hpp_manual_explain manual_explain.cpp proftune::proftune $<TARGET_FILE:reopened_rows> manual.h5)
set_tests_properties(hpp_manual_explain PROPERTIES PASS_REGULAR_EXPRESSION "reopened_rows.c:1000.*opened 61 times"
                                                   FAIL_REGULAR_EXPRESSION "Sanitizer")

if(THOROUGH)
  find_program(CLANG clang++ REQUIRED)
  file(GLOB sources *.cpp)
  list(TRANSFORM HDF5_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE hdf5_flags)
  add_test(NAME hpp_clang COMMAND "${CLANG}" -std=c++17 -fsyntax-only -Wall -Wextra -Wpedantic -Werror
    "-I${installed_headers}" ${hdf5_flags} ${sources})
endif()
