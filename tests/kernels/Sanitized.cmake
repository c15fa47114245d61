# Optimising further makes these tests slower to build than it makes them faster to run.
add_compile_options(-O1)

add_emulation(emulation)
add_emulated_kernels(kernels_emulated emulation ${KERNELS_CUDA_SOURCES})
add_library(kernels_fixtures STATIC fixtures.c)
target_link_libraries(kernels_fixtures PUBLIC emulation kernels_c PkgConfig::cmocka)
foreach(operation gaussian noise resize variance)
  add_kernel_test(${operation} SOURCES test_${operation}.c
                  LIBRARIES kernels_emulated kernels_fixtures)
endforeach()

foreach(test operations histograms warps)
  add_kernel_test(${test} SOURCES test_${test}.c ${KERNELS_TABLE_SOURCES}
                  LIBRARIES kernels_emulated kernels_fixtures)
  target_compile_definitions(kernels_${test} PRIVATE KERNELS_CUDA=1)
endforeach()

add_library(kernels_emulated_bench OBJECT ${KERNELS_BENCH_SOURCES})
target_link_libraries(kernels_emulated_bench PUBLIC kernels_c kernelpace::harness)
target_compile_options(kernels_emulated_bench PRIVATE "-DUSE_KERNELS(state)=1" -DKERNELS_CUDA=1)
add_kernel_test(emulated_suite SOURCES emulated_suite.c
                LIBRARIES kernels_emulated_bench kernels_emulated)

add_kernel_test(image_bench SOURCES test_image_bench.c "${kernels}/bench/image_bench.c"
                LIBRARIES kernels_fixtures kernelpace::harness)
target_compile_definitions(kernels_image_bench PRIVATE KERNELS_CUDA=0)

# The demo's variants have the suite's signatures. As objects they displace the archive's C code.
set(demo "${kernels}/demo")
foreach(side before after)
  add_emulated_kernels(demo_${side} emulation "${demo}/${side}/filters/gaussian_gpu.cu"
                       "${demo}/shared/reductions/variance_gpu.cu")
  target_sources(demo_${side} PRIVATE "${demo}/${side}/filters/gaussian_cpu.c"
                 "${demo}/shared/reductions/variance_cpu.c")
  target_include_directories(demo_${side} PRIVATE "${demo}/${side}" "${demo}/shared")
  add_kernel_test(demo_${side}_gaussian SOURCES test_gaussian.c
                  LIBRARIES demo_${side} kernels_fixtures)
  add_kernel_test(demo_${side}_variance SOURCES test_demo_variance.c
                  LIBRARIES demo_${side} kernels_fixtures)
endforeach()
target_compile_definitions(kernels_demo_before_variance PRIVATE TOLERANCE=2e-3)
target_compile_definitions(kernels_demo_after_variance PRIVATE TOLERANCE=2e-6)

# Listed only so that the linter finds them; the other builds compile and run them.
file(GLOB demo_mains CONFIGURE_DEPENDS "${demo}/mains/*.c")
add_library(kernels_linted OBJECT EXCLUDE_FROM_ALL ${demo_mains} oracle_shim.c kornia/shim.c)
target_include_directories(kernels_linted PRIVATE "${demo}/shared")
target_link_libraries(kernels_linted PRIVATE kernels_c kernelpace::harness)

add_executable(planted_bugs planted_bugs.cu)
target_link_libraries(planted_bugs PRIVATE emulation kernels_c)
add_planted_bug(planted_bugs global_overrun "heap-buffer-overflow")
add_planted_bug(planted_bugs shared_overrun "heap-buffer-overflow")
add_planted_bug(planted_bugs static_shared_overrun "out of bounds|insufficient space")
add_planted_bug(planted_bugs misaligned_load "misaligned address")
add_planted_bug(planted_bugs unwritten_shared "wrong result: forward reverse")
add_planted_bug(planted_bugs missing_barrier "wrong result: forward reverse")
add_planted_bug(planted_bugs lucky_order "wrong result: reverse")
add_planted_bug(planted_bugs divergent_barrier "different barriers")
add_planted_bug(planted_bugs early_return "some threads returned")
add_planted_bug(planted_bugs divergent_shuffle "lacks some lanes")
add_planted_bug(planted_bugs oversized_grid "refuse this launch")
