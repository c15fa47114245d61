# The bundled suite. Every folder but bench/, common/ and demo/ is a family of operations, and a
# file's ending says what it is: *_bench.c uses the harness, *_table.c names kernels, *.cu needs
# nvcc, and the rest is plain C.

set(families baseline filters histograms noise pointwise reductions resampling warps)
list(TRANSFORM families APPEND "/*.c" OUTPUT_VARIABLE c_patterns)
list(TRANSFORM families APPEND "/*.cu" OUTPUT_VARIABLE cuda_patterns)
file(GLOB c_sources CONFIGURE_DEPENDS ${c_patterns} bench/*_bench.c bench/*_table.c)
file(GLOB cuda_sources CONFIGURE_DEPENDS ${cuda_patterns})
set(bench_sources ${c_sources})
list(FILTER bench_sources INCLUDE REGEX "_(bench|table)\\.c$")
list(FILTER c_sources EXCLUDE REGEX "_(bench|table)\\.c$")

# The tests compile these again, for the CPU emulation.
set(KERNELS_BENCH_SOURCES ${bench_sources} PARENT_SCOPE)
set(table_sources ${bench_sources})
list(FILTER table_sources INCLUDE REGEX "_table\\.c$")
set(KERNELS_TABLE_SOURCES ${table_sources} PARENT_SCOPE)
set(KERNELS_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

add_library(kernels_c STATIC ${c_sources})
set_target_properties(kernels_c PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(kernels_c PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(kernels_c PUBLIC m)
# Otherwise an edit to one function moves the others across cache lines, and changes their times.
target_compile_options(kernels_c PUBLIC "$<$<COMPILE_LANGUAGE:C>:-falign-functions=64>")

add_executable(kernelpace-kernels bench/suite.c ${bench_sources})
target_link_libraries(kernelpace-kernels PRIVATE kernels_c kernelpace::harness)
target_compile_definitions(kernelpace-kernels
                           PRIVATE "KERNELS_CUDA=$<BOOL:${KERNELPACE_HAVE_CUDA}>")
if(KERNELPACE_HAVE_CUDA)
  target_sources(kernelpace-kernels PRIVATE ${cuda_sources})
  # The harness can use a GPU if nvcc compiled main.
  set_source_files_properties(bench/suite.c PROPERTIES LANGUAGE CUDA)
  # Line numbers for profilers and compute-sanitizer; they do not change the code.
  target_compile_options(kernelpace-kernels PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
endif()
