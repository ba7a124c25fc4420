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
