find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# The stand-ins for the GPU take their types and signatures from CUDA's own headers, so that they
# cannot share a mistake of ours. tests/run.sh installs the headers where no toolkit has them.
file(GLOB header_folders "${PROJECT_SOURCE_DIR}/build/cuda-headers/targets/*/include")
list(PREPEND header_folders /usr/local/cuda/include)
find_path(KERNELPACE_CUDA_HEADERS cuda_runtime_api.h HINTS ${header_folders})
find_path(KERNELPACE_NVML_HEADERS nvml.h HINTS ${header_folders})
find_path(KERNELPACE_CUPTI_HEADERS cupti.h HINTS ${header_folders}
          /usr/local/cuda/extras/CUPTI/include)
if(KERNELPACE_CUDA_HEADERS AND KERNELPACE_NVML_HEADERS AND KERNELPACE_CUPTI_HEADERS)
  add_library(cuda_headers INTERFACE)
  target_include_directories(cuda_headers SYSTEM INTERFACE "${KERNELPACE_CUDA_HEADERS}"
                                                           "${KERNELPACE_NVML_HEADERS}"
                                                           "${KERNELPACE_CUPTI_HEADERS}")
  add_subdirectory(support/cuda_driver)
  add_subdirectory(support/cuda_runtime)
  add_subdirectory(support/gpu_host)
else()
  message(WARNING "CUDA's headers are missing, so the tests on a stand-in GPU are left out.")
endif()

add_subdirectory(harness)
if(KERNELPACE_KERNELS)
  add_subdirectory(kernels)
endif()
if(KERNELPACE_SERVICE)
  add_subdirectory(unit)
  add_subdirectory(bench)
endif()
