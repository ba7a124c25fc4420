gridframe_layer(gf_worker)
target_link_libraries(gf_worker PUBLIC gf_common)
