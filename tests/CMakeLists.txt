pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Every unit/test_*.c is a cmocka program that may reach into any layer.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE gf_client PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS c TIMEOUT 300)
endforeach()

# Every test_*.py drives the built product. It runs under the first python3 on the PATH, where ./dev puts
# its virtual environment.
file(GLOB_RECURSE python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script ${python_tests})
    add_test(NAME ${script} COMMAND python3 -m pytest ${script} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${script} PROPERTIES
        LABELS python
        TIMEOUT 600
        ENVIRONMENT GRIDFRAME_BUILD=${CMAKE_BINARY_DIR}
        SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in [0-9.]+s\n$")
endforeach()

add_subdirectory(api)

add_executable(query_runner query_runner.c)
target_link_libraries(query_runner PRIVATE gridframe)
