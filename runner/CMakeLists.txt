file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(init/init|cuda_trial/cuda_trial|preload/preload|inject/inject|peak/peak)\\.c$")
add_library(kp_runner STATIC ${sources})
target_link_libraries(kp_runner PUBLIC kp_core PRIVATE ${CMAKE_DL_LIBS})
kernelpace_use_libraries(kp_runner libgit2>=1.5)

kernelpace_embed(kp_runner harness_files "kernelpace.h=${CMAKE_BINARY_DIR}/include/kernelpace.h")
kernelpace_embed(kp_runner compiler_cache_files
  "compiler_cache.sh=${CMAKE_CURRENT_SOURCE_DIR}/workspace/compiler_cache.sh")
set(python "${PROJECT_SOURCE_DIR}/harness/python")
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE "${python}" "${python}/*.py")
list(TRANSFORM python_files REPLACE "^.+$" "\\0=${python}/\\0")
kernelpace_embed(kp_runner python_files ${python_files})

# A sandbox's first process. It is static, so that it starts in any image.
add_executable(sandbox_init sandbox/init/init.c)
target_include_directories(sandbox_init PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(sandbox_init PRIVATE _GNU_SOURCE)
target_compile_options(sandbox_init PRIVATE -fno-sanitize=all)
target_link_options(sandbox_init PRIVATE -fno-sanitize=all -static -s)
kernelpace_embed(kp_runner sandbox_files "init=${CMAKE_CURRENT_BINARY_DIR}/sandbox_init")

add_executable(cuda_trial probe/cuda_trial/cuda_trial.c)
target_link_libraries(cuda_trial PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(cuda_trial PRIVATE -fno-sanitize=all)
target_link_options(cuda_trial PRIVATE -fno-sanitize=all -s)
kernelpace_embed(kp_runner cuda_trial_files "cuda-trial=${CMAKE_CURRENT_BINARY_DIR}/cuda_trial")

# It must start before any other library's constructor, and bind nothing inside a signal's handler.
add_library(reach_preload MODULE reach/preload/preload.c)
target_include_directories(reach_preload PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(reach_preload PRIVATE _GNU_SOURCE)
target_compile_options(reach_preload PRIVATE -fno-sanitize=all)
target_link_options(reach_preload PRIVATE -fno-sanitize=all -s "LINKER:-z,initfirst,-z,now")
kernelpace_embed(kp_runner preload_files "preload=${CMAKE_CURRENT_BINARY_DIR}/libreach_preload.so")
add_library(gpu_tracer MODULE trace/inject/inject.c)
target_include_directories(gpu_tracer PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(gpu_tracer PRIVATE _GNU_SOURCE)
target_link_libraries(gpu_tracer PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(gpu_tracer PRIVATE -fno-sanitize=all)
target_link_options(gpu_tracer PRIVATE -fno-sanitize=all -s)
kernelpace_embed(kp_runner tracer_files "tracer=${CMAKE_CURRENT_BINARY_DIR}/libgpu_tracer.so")

add_executable(peak_wrapper instruments/peak/peak.c)
target_compile_definitions(peak_wrapper PRIVATE _GNU_SOURCE)
target_compile_options(peak_wrapper PRIVATE -fno-sanitize=all)
target_link_options(peak_wrapper PRIVATE -fno-sanitize=all -static -s)
kernelpace_embed(kp_runner peak_files "peak=${CMAKE_CURRENT_BINARY_DIR}/peak_wrapper")

add_dependencies(kp_runner kernelpace_harness_header sandbox_init cuda_trial reach_preload gpu_tracer
                 peak_wrapper)
