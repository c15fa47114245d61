# The programs behind docs/evidence.md.

add_library(bench_years STATIC years.c)
target_link_libraries(bench_years PUBLIC kp_server)
add_executable(bench_fill fill.c)
target_link_libraries(bench_fill PRIVATE bench_years)

pkg_check_modules(counts_libs REQUIRED IMPORTED_TARGET sqlite3)
add_executable(bench_scale_counts test_counts.c)
target_link_libraries(bench_scale_counts PRIVATE bench_years PkgConfig::cmocka PkgConfig::counts_libs)
add_test(NAME bench_scale_counts COMMAND bench_scale_counts)

pkg_check_modules(bare_upload_libs REQUIRED IMPORTED_TARGET libcjson sqlite3)
add_executable(bench_bare_upload bare_upload.c)
target_link_libraries(bench_bare_upload PRIVATE kp_core PkgConfig::bare_upload_libs)
