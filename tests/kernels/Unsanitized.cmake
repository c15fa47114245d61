function(add_python_test name)
  add_test(NAME kernels.${name}
           COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider
                   "${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py")
  set_tests_properties(kernels.${name} PROPERTIES ENVIRONMENT
    "KERNELPACE_EXECUTABLE=$<TARGET_FILE:kernelpace>;KERNELPACE_HAVE_CUDA=${KERNELPACE_HAVE_CUDA};${ARGN}")
endfunction()

add_library(kernels_oracle_shim MODULE oracle_shim.c)
target_link_libraries(kernels_oracle_shim PRIVATE kernels_c)
add_python_test(oracles "KERNELS_ORACLE_SHIM=$<TARGET_FILE:kernels_oracle_shim>")
add_library(kernels_kornia_shim MODULE EXCLUDE_FROM_ALL kornia/shim.c ${KERNELS_TABLE_SOURCES})
target_link_libraries(kernels_kornia_shim PRIVATE kernels_c)
target_compile_definitions(kernels_kornia_shim PRIVATE KERNELS_CUDA=0)
add_python_test(demo "KERNELPACE_INCLUDE=${CMAKE_BINARY_DIR}/include")

# The suite as a GPU lists it, on the stand-in runtime. It has no kernels, and is only ever listed.
if(TARGET standin_cuda_runtime)
  configure_file("${kernels}/bench/suite.c" suite.cpp COPYONLY)
  add_executable(kernels_gpu_list "${CMAKE_CURRENT_BINARY_DIR}/suite.cpp" ${KERNELS_BENCH_SOURCES})
  target_link_libraries(kernels_gpu_list PRIVATE kernels_c kernelpace::harness standin_cuda_runtime)
  target_compile_definitions(kernels_gpu_list PRIVATE KERNELS_CUDA=0)
  foreach(name suite compiled gpu_check)
    add_python_test(${name} "KERNELS_EXECUTABLE=$<TARGET_FILE:kernelpace-kernels>"
                    "KERNELS_GPU_LIST=$<TARGET_FILE:kernels_gpu_list>")
  endforeach()
endif()

add_compile_options(-O1)

# Variance has barriers, shuffles and several launches, which is all that fibers are needed for.
add_emulation(emulation_portable PORTABLE)
add_emulated_kernels(kernels_portable emulation_portable "${kernels}/reductions/variance_gpu.cu")
add_kernel_test(portable_fibers SOURCES test_variance.c fixtures.c LIBRARIES kernels_portable)

emulation_probe_tsan(tsan_works tsan_launcher)
if(tsan_works)
  add_emulation(emulation_tsan TSAN)
  add_emulated_kernels(kernels_tsan emulation_tsan ${KERNELS_CUDA_SOURCES})
  foreach(operation gaussian resize variance)
    add_kernel_test(tsan_${operation} SOURCES test_${operation}.c fixtures.c
                    LIBRARIES kernels_tsan LAUNCHER ${tsan_launcher})
  endforeach()
  add_kernel_test(tsan_operations SOURCES test_operations.c fixtures.c ${KERNELS_TABLE_SOURCES}
                  LIBRARIES kernels_tsan LAUNCHER ${tsan_launcher})
  target_compile_definitions(kernels_tsan_operations PRIVATE KERNELS_CUDA=1)
  set_tests_properties(kernels.tsan_operations PROPERTIES LABELS only_with_all)
  add_executable(planted_bugs planted_bugs.cu)
  target_link_libraries(planted_bugs PRIVATE emulation_tsan kernels_c)
  add_planted_bug(planted_bugs benign_looking_race "data race" ${tsan_launcher})
else()
  message(STATUS "ThreadSanitizer does not run here, so the kernels' race tests are left out")
endif()
set_tests_properties(kernels.demo PROPERTIES LABELS only_with_all)
