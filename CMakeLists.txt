cmake_minimum_required(VERSION 3.18)

file(STRINGS Cargo.toml cargo_version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" cargo_version "${cargo_version}")
project(proftune VERSION ${cargo_version} DESCRIPTION "Makes scientific programs faster from their own measurements" LANGUAGES C)

include(cmake/build.cmake)
include(cmake/install.cmake)
