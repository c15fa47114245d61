# NVIDIA's two driver libraries, for the tests that put this folder on LD_LIBRARY_PATH.
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda_*.c)
add_library(standin_libcuda MODULE ${cuda_sources})
add_library(standin_nvml MODULE nvml.c)
set_target_properties(standin_libcuda PROPERTIES OUTPUT_NAME cuda)
set_target_properties(standin_nvml PROPERTIES OUTPUT_NAME nvidia-ml)
foreach(library standin_libcuda standin_nvml)
  target_link_libraries(${library} PRIVATE cuda_headers)
  set_target_properties(${library} PROPERTIES SUFFIX .so.1
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/tests/driver")
endforeach()
