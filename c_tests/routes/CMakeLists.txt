# A customer's project in one LANGUAGE, which gets proftune by route.cmake: a sample from docs/linking.md.
cmake_minimum_required(VERSION 3.18)
project(customer ${LANGUAGE})

find_package(PkgConfig REQUIRED)
pkg_search_module(HDF5 REQUIRED IMPORTED_TARGET hdf5-serial hdf5)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
set_source_files_properties(tune_and_apply.c PROPERTIES LANGUAGE ${LANGUAGE})
foreach(program app app_static)
  add_executable(${program} tune_and_apply.c)
  target_link_libraries(${program} PRIVATE PkgConfig::HDF5)
endforeach()
# Named like a system library that proftune needs, and not to be mistaken for it.
add_library(util INTERFACE)
target_link_libraries(util INTERFACE -lno_such_library)

include(route.cmake)
target_link_libraries(app_static PRIVATE proftune::static)
add_custom_target(version ALL COMMAND proftune::command --version > version.txt VERBATIM)

get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
list(REMOVE_ITEM languages NONE ${LANGUAGE})
if(languages OR CMAKE_PROJECT_VERSION OR EXISTS "${CMAKE_BINARY_DIR}/CPackConfig.cmake")
  message(FATAL_ERROR "proftune gave its parent a language, a version or a package")
endif()
