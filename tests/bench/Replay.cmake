# Apart from the tests, since a bundle has it too.
add_executable(bench_replay "${CMAKE_CURRENT_LIST_DIR}/replay.c" "${CMAKE_CURRENT_LIST_DIR}/trace.c")
target_link_libraries(bench_replay PRIVATE kp_core)
