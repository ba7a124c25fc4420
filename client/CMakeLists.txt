gridframe_layer(gf_client EXCLUDE "/cli/|worker_main")
target_include_directories(gf_client PUBLIC include)
target_link_libraries(gf_client PUBLIC gf_coordinator gf_worker)
