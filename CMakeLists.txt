cmake_minimum_required(VERSION 3.21)
project(gridframe VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/toolchain.cmake)
include(cmake/layer.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Each layer sees only the headers of the layers that it links, so a wrong include fails the build.
add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(coordinator)
add_subdirectory(worker)
add_subdirectory(client)
add_subdirectory(examples)

option(GRIDFRAME_TESTS "Build the tests" ON)
if(GRIDFRAME_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
