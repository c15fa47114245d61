# Each test_*.c is one cmocka program, in the folder that mirrors what it tests.
file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.c)
foreach(source IN LISTS tests)
  string(REGEX REPLACE "/test_(.*)\\.c$" "_\\1" name "unit_${source}")
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE kp_server kp_runner PkgConfig::cmocka)
  target_compile_definitions(${name} PRIVATE KERNELPACE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# For the end-to-end tests of the forges' API calls.
add_executable(forge_calls "${PROJECT_SOURCE_DIR}/tests/support/forge_calls.c")
target_link_libraries(forge_calls PRIVATE kp_server)

# For tests/e2e/test_code_changes.py.
add_executable(code_changes "${PROJECT_SOURCE_DIR}/tests/support/code_changes.c")
target_link_libraries(code_changes PRIVATE kp_core)

# The executable with one more instrument, for tests/e2e/test_instruments.py. The two files that
# expand the table come before the libraries, which give it the rest ready-made.
add_executable(kernelpace_with_lines $<TARGET_OBJECTS:kernelpace>
               "${PROJECT_SOURCE_DIR}/tests/support/lines_instrument.c"
               "${PROJECT_SOURCE_DIR}/core/model/instrument.c"
               "${PROJECT_SOURCE_DIR}/runner/instruments/counting.c")
target_compile_definitions(kernelpace_with_lines PRIVATE
  "KERNELPACE_TEST_INSTRUMENT=COUNTER(\"lines\",\"lines\",KP_HIGHER_IS_BETTER,\"counted\",true,lines_collector)")
target_link_libraries(kernelpace_with_lines PRIVATE kp_server kp_runner)
add_dependencies(kernelpace_with_lines kernelpace)

# The executable with its server and core under ThreadSanitizer, for tests/e2e/test_threads.py. These
# objects come before the libraries, which give it the rest ready-made. It cannot go with ASan.
if(NOT KERNELPACE_SANITIZE)
  file(GLOB_RECURSE threaded CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/server/*.c"
       "${PROJECT_SOURCE_DIR}/core/*.c")
  add_executable(kernelpace_tsan EXCLUDE_FROM_ALL ${threaded} $<TARGET_OBJECTS:kernelpace>)
  target_compile_options(kernelpace_tsan PRIVATE -fsanitize=thread -O0 -g1)
  target_link_options(kernelpace_tsan PRIVATE -fsanitize=thread)
  target_link_libraries(kernelpace_tsan PRIVATE kp_server kp_runner)
  add_dependencies(kernelpace_tsan kernelpace)
endif()
