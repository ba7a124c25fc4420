# A static library of every source below the current folder, which becomes its include root.
# Sources that match EXCLUDE are built by targets of their own.
function(gridframe_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 LAYER "" "EXCLUDE" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp *.h)
    if(LAYER_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX "${LAYER_EXCLUDE}")
    endif()
    add_library(${name} STATIC ${sources})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
