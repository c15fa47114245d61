# The programs behind docs/evidence.md.

include(Replay.cmake)
add_test(NAME bench_replay COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/replay.sh" $<TARGET_FILE:bench_replay>)
set_tests_properties(bench_replay PROPERTIES SKIP_RETURN_CODE 77)

add_executable(bench_simulate simulate.c)
target_link_libraries(bench_simulate PRIVATE kp_runner PkgConfig::cmocka)
# It takes hundreds of reports to show a rate, which is too slow under the sanitizers.
if(NOT KERNELPACE_SANITIZE)
  add_test(NAME bench_simulate COMMAND bench_simulate 300)
  # Its cost makes it start first, so that it does not end alone.
  set_tests_properties(bench_simulate PROPERTIES LABELS only_with_all COST 30)
endif()

# live.py builds these by their own Makefile. Here they meet our warnings and linters.
add_library(bench_workloads STATIC workloads/workloads.c)
target_link_libraries(bench_workloads PUBLIC m)
add_executable(bench_on_harness workloads/on_harness.c)
target_link_libraries(bench_on_harness PRIVATE bench_workloads kernelpace::harness)
pkg_check_modules(google_benchmark IMPORTED_TARGET benchmark)
if(google_benchmark_FOUND)
  add_executable(bench_on_google_benchmark workloads/on_google_benchmark.cpp)
  target_link_libraries(bench_on_google_benchmark PRIVATE bench_workloads PkgConfig::google_benchmark)
endif()

add_subdirectory(scale)
