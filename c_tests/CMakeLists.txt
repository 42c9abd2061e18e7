# Uses an installed proftune as a customer does: cmake -S c_tests -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.18)
project(proftune_c_tests C CXX Fortran)
enable_testing()

find_package(proftune 0.1 REQUIRED)
set(HDF5_PREFER_PARALLEL OFF)
find_package(HDF5 REQUIRED COMPONENTS C Fortran)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PC_PROFTUNE REQUIRED IMPORTED_TARGET proftune)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Werror -g)
option(THOROUGH "Use the sanitizers, and compile each C test as C++ too" ON)
if(THOROUGH)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
endif()
set(root "${CMAKE_CURRENT_SOURCE_DIR}/..")

# The program under tuning, at an eighth of its size.
add_executable(workload "${root}/workloads/vlen_strings.c")
target_compile_definitions(workload PRIVATE EIGHTHS=1)
target_link_libraries(workload PRIVATE HDF5::HDF5)

# The program under explanation.
add_executable(reopened_rows reopened_rows.c)
target_link_libraries(reopened_rows PRIVATE HDF5::HDF5)

# The program whose file is rewritten.
add_executable(film film.c)
target_link_libraries(film PRIVATE HDF5::HDF5)

# Sets `arguments` to those that check.h describes.
function(choose_arguments test)
  set(program workload)
  if(test STREQUAL explain)
    set(program reopened_rows)
  elseif(test STREQUAL repack)
    set(program film)
  endif()
  set(arguments $<TARGET_FILE:${program}> "${root}/examples/long_names.recording" "${root}/examples/heat.profile"
      PARENT_SCOPE)
endfunction()

function(customer_test name source library)
  add_executable(${name} "${source}")
  target_compile_options(${name} PRIVATE ${sanitizers})
  target_link_options(${name} PRIVATE ${sanitizers})
  target_link_libraries(${name} PRIVATE ${library} HDF5::HDF5 Threads::Threads m)
  add_test(NAME ${name} COMMAND ${name} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "PROFTUNE_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endfunction()

foreach(test config misuse tuning explain repack trial advice timers flow)
  configure_file(${test}.c ${test}.cpp COPYONLY)
  choose_arguments(${test})
  customer_test(${test}_c ${test}.c proftune::proftune ${arguments})
  if(THOROUGH OR test STREQUAL trial)
    customer_test(${test}_cpp "${CMAKE_CURRENT_BINARY_DIR}/${test}.cpp" proftune::static ${arguments})
    target_include_directories(${test}_cpp PRIVATE .)
  endif()
endforeach()

# A linked program has threads of the accelerator's, wherever HDF5 comes on the link line. With one core it has none.
pkg_check_modules(PC_ACCELERATOR REQUIRED proftune-accelerator)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
function(accelerator_test name)
  add_executable(${name} "${root}/tests/programs/accelerated.c")
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}_files")
  add_test(NAME ${name} COMMAND ${name} write threads "mv out.h5 data.h5" read WORKING_DIRECTORY ${name}_files)
  if(cores GREATER 1)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "^threads [1-9][^\n]*\nsum 0\n$")
  endif()
endfunction()
accelerator_test(accelerator_target proftune::accelerator HDF5::HDF5)
accelerator_test(accelerator_after_hdf5 HDF5::HDF5 ${PC_ACCELERATOR_LDFLAGS})

# The sanitizers need more address space than this test leaves.
add_executable(memory memory.c)
target_link_libraries(memory PRIVATE proftune::proftune)
add_test(NAME memory COMMAND memory)

find_package(Python3 REQUIRED)
set(derive "${CMAKE_CURRENT_SOURCE_DIR}/every_argument.py" "${root}/include/proftune.h")
add_custom_command(OUTPUT every_argument.inc COMMAND Python3::Interpreter ${derive} every_argument.inc DEPENDS ${derive})
customer_test(every_argument every_argument.c proftune::proftune "${root}/tests/stored" $<TARGET_FILE:reopened_rows>)
target_sources(every_argument PRIVATE every_argument.inc)
target_include_directories(every_argument PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

customer_test(example "${root}/examples/tune_and_apply.c" PkgConfig::PC_PROFTUNE "${root}/examples/long_names.recording")
set_tests_properties(example PROPERTIES PASS_REGULAR_EXPRESSION "max_size is now 128 MiB" FAIL_REGULAR_EXPRESSION "Sanitizer")

customer_test(profile_example "${root}/examples/find_imbalance.c" proftune::proftune "${root}/examples/heat.profile")
set_tests_properties(profile_example PROPERTIES PASS_REGULAR_EXPRESSION "2.93 s on rank 3 +void stencil.*cells"
                                                FAIL_REGULAR_EXPRESSION "Sanitizer")

# Compiled out, the timers need the headers and no library.
add_library(headers INTERFACE)
target_include_directories(headers INTERFACE $<TARGET_PROPERTY:proftune::proftune,INTERFACE_INCLUDE_DIRECTORIES>)
configure_file(no_timers.c no_timers.cpp COPYONLY)
customer_test(no_timers_c no_timers.c headers)
customer_test(no_timers_cpp "${CMAKE_CURRENT_BINARY_DIR}/no_timers.cpp" headers)

add_executable(time_passes "${root}/examples/time_passes.cpp")
target_compile_options(time_passes PRIVATE -O2)
target_link_libraries(time_passes PRIVATE proftune::proftune Threads::Threads)
find_program(PROFTUNE_COMMAND proftune REQUIRED)
add_test(NAME timers_example COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/timers_example.sh" $<TARGET_FILE:time_passes> "${PROFTUNE_COMMAND}")

add_test(NAME exports COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/exports.sh" $<TARGET_FILE:proftune::proftune> "${root}/include/proftune.h")

add_executable(one_timer one_timer.c)
target_link_libraries(one_timer PRIVATE proftune::static)
# Only the thorough run has the optimised library.
add_test(NAME static_library COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/static_library.sh" $<TARGET_FILE:proftune::static>
                                     $<TARGET_FILE:one_timer> $<IF:$<BOOL:${THOROUGH}>,2000000,20000000>)

target_compile_options(proftune_fortran PRIVATE -std=f2008 -Wall -Wextra -Werror)
add_executable(fortran fortran.f90)
target_link_libraries(fortran PRIVATE proftune::fortran hdf5::hdf5_fortran hdf5::hdf5)
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/fortran.toml"
     "format = 1\nmax_size = '64MiB'\nrdcc_nbytes = '32MiB'\nsieve_buf_size = '1MiB'\nevict_on_close = true\n")
add_test(NAME fortran COMMAND fortran fortran.toml)
set_tests_properties(fortran PROPERTIES PASS_REGULAR_EXPRESSION "solve +3 .*halo +3 " FAIL_REGULAR_EXPRESSION "ERROR STOP")

add_subdirectory(cpp)
