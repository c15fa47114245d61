find_library(KERNELPACE_LIBIBERTY iberty REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS */*.c)
add_library(kp_core STATIC ${sources})
target_include_directories(kp_core PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(kp_core PUBLIC _GNU_SOURCE KERNELPACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(kp_core PUBLIC m Threads::Threads PRIVATE "${KERNELPACE_LIBIBERTY}")
kernelpace_use_libraries(kp_core expat libcjson libcrypto libcurl libelf liblz4 libzstd yaml-0.1)
