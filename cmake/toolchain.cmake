option(GRIDFRAME_WERROR "Treat compiler warnings as errors" OFF)
set(GRIDFRAME_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O3 -g1")
set(CMAKE_C_FLAGS_DEBUG "-O1 -g")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE GF_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>)
# Kernels read one buffer through several types, and answers must not depend on the CPU level,
# which fused multiply-adds would break.
add_compile_options(-fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(GRIDFRAME_WERROR)
    add_compile_options(-Werror)
endif()
if(GRIDFRAME_SANITIZE)
    add_compile_definitions(GF_SANITIZED)
    add_compile_options(-fsanitize=${GRIDFRAME_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${GRIDFRAME_SANITIZE})
endif()
