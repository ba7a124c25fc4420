pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(SNAPPY REQUIRED IMPORTED_TARGET snappy)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

gridframe_layer(gf_worker)
target_include_directories(gf_worker SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
target_link_libraries(gf_worker PUBLIC gf_common PRIVATE PkgConfig::DEFLATE PkgConfig::SNAPPY PkgConfig::ZSTD)
