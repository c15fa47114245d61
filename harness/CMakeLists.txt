# The harness ships as one header, so that it shares the user's toolkit and CUDA runtime.

file(GLOB parts CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/c/*.h")
set(header "${PROJECT_BINARY_DIR}/include/kernelpace.h")
add_custom_command(
  OUTPUT "${header}"
  COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${header}" -P "${CMAKE_CURRENT_SOURCE_DIR}/c/Join.cmake"
  DEPENDS ${parts} c/Join.cmake
  COMMENT "Joining kernelpace.h"
  VERBATIM)
add_custom_target(kernelpace_harness_header ALL DEPENDS "${header}")

add_library(kernelpace_harness INTERFACE)
add_library(kernelpace::harness ALIAS kernelpace_harness)
target_include_directories(kernelpace_harness INTERFACE
                           "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
add_dependencies(kernelpace_harness kernelpace_harness_header)
