# This puts -std=c++17 on the command line, where clang-tidy sees it; its own default is older.
set(CMAKE_CXX_EXTENSIONS OFF)

function(add_harness_test name)
  add_executable(harness_${name} ${ARGN})
  target_include_directories(harness_${name} PRIVATE "${PROJECT_SOURCE_DIR}/harness/c")
  target_link_libraries(harness_${name} PRIVATE PkgConfig::cmocka)
  add_test(NAME harness_${name} COMMAND harness_${name})
endfunction()

add_harness_test(suite test_suite.c)
add_harness_test(data test_data.c)
add_harness_test(protocol test_protocol.c)
if(NOT TARGET standin_cuda_runtime)
  return()
endif()

add_executable(standin_gpu_bench standin_gpu_bench.cpp)
target_link_libraries(standin_gpu_bench PRIVATE kernelpace::harness standin_cuda_runtime)
add_harness_test(gpu_timing test_gpu_timing.cpp)
add_harness_test(gpu_graph test_gpu_graph.cpp)
add_harness_test(gpu_device test_gpu_device.cpp fill_from_c.c)
target_link_libraries(harness_gpu_timing PRIVATE standin_cuda_runtime)
target_link_libraries(harness_gpu_graph PRIVATE standin_cuda_runtime)
target_link_libraries(harness_gpu_device PRIVATE standin_cuda_runtime kernelpace::harness)

# The distribution's Python comes first, since that is the one its pytest package serves.
find_program(KERNELPACE_HARNESS_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME harness_programs
         COMMAND "${KERNELPACE_HARNESS_PYTHON}" -B -m pytest -q -p no:cacheprovider --noconftest
                 "${CMAKE_CURRENT_SOURCE_DIR}/test_programs.py")
set(paths "HARNESS_INCLUDE_DIR=${CMAKE_BINARY_DIR}/include"
          "HARNESS_STANDIN_BENCH=$<TARGET_FILE:standin_gpu_bench>")

if(KERNELPACE_HAVE_CUDA)
  list(APPEND paths "HARNESS_NVCC=${KERNELPACE_NVCC}")
  # Only a GPU host can run these, but every build with nvcc keeps them compiling.
  add_executable(known_duration "${PROJECT_SOURCE_DIR}/tests/gpu/harness/known_duration.cu")
  add_executable(varied_kernels "${PROJECT_SOURCE_DIR}/tests/gpu/noise/varied_kernels.cu")
  target_link_libraries(known_duration PRIVATE kernelpace::harness)
  target_link_libraries(varied_kernels PRIVATE kernelpace::harness)
endif()
set_tests_properties(harness_programs PROPERTIES ENVIRONMENT "${paths}")
