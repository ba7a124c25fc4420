add_executable(taxi-analysis taxi.c synthetic_trips.c)
target_link_libraries(taxi-analysis PRIVATE gridframe m)
