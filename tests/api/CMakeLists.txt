# Each test_*.c sees only libgridframe, as a user's program does, and runs under both local engines.
add_library(api_test_support STATIC support.c)
target_link_libraries(api_test_support PUBLIC gridframe PkgConfig::CMOCKA Threads::Threads)

file(GLOB api_tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${api_tests})
    cmake_path(GET source STEM stem)
    add_executable(api_${stem} ${source})
    target_link_libraries(api_${stem} PRIVATE api_test_support)
    foreach(engine embedded processes)
        add_test(NAME api_${stem}_${engine} COMMAND api_${stem})
        set_tests_properties(api_${stem}_${engine} PROPERTIES
            LABELS c TIMEOUT 300 ENVIRONMENT TEST_ENGINE=${engine})
    endforeach()
endforeach()
