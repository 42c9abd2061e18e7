# Usage: cmake -DFROM=A -DTO=B -DNM=nm -DOBJCOPY=objcopy -P static_library.cmake
# Cargo's archive has the symbols of the C libraries in it, which would take the place of an application's own. This
# copy has them renamed, and lacks the debug information and bitcode of Rust's standard library.
if(NOT "${FROM}" IS_NEWER_THAN "${TO}")
  return()
endif()
set(draft "${TO}.draft")
execute_process(COMMAND "${OBJCOPY}" --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd "${FROM}" "${draft}"
  RESULT_VARIABLE copied)
execute_process(COMMAND "${NM}" --extern-only --defined-only --portability "${draft}"
  ERROR_QUIET OUTPUT_VARIABLE symbols RESULT_VARIABLE listed)
# Names that start with an underscore are mangled or are the compiler's, and weak ones give way by themselves.
string(REGEX MATCHALL "\n[A-Za-z][A-Za-z0-9_]* [BCDRT] " symbols "${symbols}")
list(FILTER symbols EXCLUDE REGEX "^\nproftune_")
list(TRANSFORM symbols REPLACE "^\n([^ ]+) . $" "\\1 proftune_private_\\1\n")
list(REMOVE_DUPLICATES symbols)
file(WRITE "${draft}.names" ${symbols})
execute_process(COMMAND "${OBJCOPY}" "--redefine-syms=${draft}.names" "${draft}" RESULT_VARIABLE renamed)
file(REMOVE "${draft}.names")
if(copied OR listed OR renamed)
  message(FATAL_ERROR "cannot make ${TO} with ${OBJCOPY} and ${NM}")
endif()
file(RENAME "${draft}" "${TO}")
