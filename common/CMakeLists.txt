pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

gridframe_layer(gf_common EXCLUDE "transport/mpi_module")
target_include_directories(gf_common SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(gf_common PUBLIC gf_proto Threads::Threads m PRIVATE PkgConfig::ZMQ PkgConfig::ZSTD)
