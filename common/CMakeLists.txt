pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

gridframe_layer(gf_common EXCLUDE "transport/mpi_module")
target_include_directories(gf_common SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(gf_common PUBLIC gf_proto Threads::Threads m PRIVATE PkgConfig::UTF8PROC PkgConfig::ZMQ PkgConfig::ZSTD)

# Only this module links MPI, and only MPI jobs load it. Without MPI the other engines still build.
find_package(MPI COMPONENTS C)
if(MPI_C_FOUND)
    add_library(gf_mpi_module MODULE transport/mpi_module.c)
    target_include_directories(gf_mpi_module PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(gf_mpi_module PRIVATE MPI::MPI_C)
    set_target_properties(gf_mpi_module PROPERTIES
        PREFIX ""
        OUTPUT_NAME mpi
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gridframe)
endif()
