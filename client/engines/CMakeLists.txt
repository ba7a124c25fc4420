# The program that the processes engine starts. companion.c finds it, and the MPI module, in lib/gridframe.
add_executable(gf_worker_program worker_main.c)
target_link_libraries(gf_worker_program PRIVATE gf_client)
set_target_properties(gf_worker_program PROPERTIES
    OUTPUT_NAME worker
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gridframe)

if(TARGET gf_mpi_module)
    add_dependencies(gridframe gf_mpi_module)
endif()
