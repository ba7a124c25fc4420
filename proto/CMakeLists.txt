pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

file(GLOB schemas CONFIGURE_DEPENDS *.proto)
set(generated)
foreach(schema ${schemas})
    cmake_path(GET schema STEM stem)
    list(APPEND generated ${stem}.pb-c.c ${stem}.pb-c.h)
endforeach()
add_custom_command(
    OUTPUT ${generated}
    COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} -I${CMAKE_CURRENT_SOURCE_DIR} ${schemas}
    DEPENDS ${schemas})

add_library(gf_proto STATIC ${generated})
target_include_directories(gf_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gf_proto PUBLIC PkgConfig::PROTOBUF_C)
