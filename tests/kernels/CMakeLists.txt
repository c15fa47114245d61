# A sanitized build runs the kernels under the emulation with ASan and UBSan. Any other build runs
# what cannot share a process with ASan: TSan, <ucontext.h>, the oracles and the demo's own build.

set(kernels "${PROJECT_SOURCE_DIR}/kernels")
add_subdirectory(../support/emulation emulation)

# Adds `name`, the CUDA files that follow compiled as C++ for the library `emulation`.
function(add_emulated_kernels name emulation)
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC ${emulation} kernels_c)
endfunction()

function(add_kernel_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES;LAUNCHER")
  add_executable(kernels_${name} ${test_SOURCES})
  target_link_libraries(kernels_${name} PRIVATE ${test_LIBRARIES} PkgConfig::cmocka)
  add_test(NAME kernels.${name} COMMAND ${test_LAUNCHER} $<TARGET_FILE:kernels_${name}>)
endfunction()

# Expects the kernel to pass without the bug, and `diagnosis` with it.
function(add_planted_bug program bug diagnosis)
  add_test(NAME kernels.planted.${bug} COMMAND ${ARGN} $<TARGET_FILE:${program}> ${bug})
  set_tests_properties(kernels.planted.${bug} PROPERTIES
                       PASS_REGULAR_EXPRESSION "^sound\n.*(${diagnosis})")
endfunction()

set_source_files_properties(planted_bugs.cu PROPERTIES LANGUAGE CXX)
if(KERNELPACE_SANITIZE)
  include(Sanitized.cmake)
else()
  include(Unsanitized.cmake)
endif()
