pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

gridframe_layer(gf_client EXCLUDE "/client/cli/|worker_main")
target_include_directories(gf_client PUBLIC include)
target_link_libraries(gf_client PUBLIC gf_coordinator gf_worker PRIVATE PkgConfig::UTF8PROC)

# libgridframe.so. What links it sees gridframe.h and nothing else.
add_library(gridframe SHARED $<TARGET_OBJECTS:gf_client>)
target_include_directories(gridframe INTERFACE include)
target_link_libraries(gridframe PRIVATE gf_client)
target_link_options(gridframe PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--as-needed)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(gridframe-cli ${cli_sources})
set_target_properties(gridframe-cli PROPERTIES OUTPUT_NAME gridframe)
target_link_libraries(gridframe-cli PRIVATE gridframe PkgConfig::POPT)

# The library starts this program for the processes engine.
add_subdirectory(engines)
add_dependencies(gridframe gf_worker_program)
