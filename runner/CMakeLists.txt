pkg_check_modules(runner_libs REQUIRED IMPORTED_TARGET libgit2>=1.5)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kp_runner STATIC ${sources})
target_link_libraries(kp_runner PUBLIC kp_core PRIVATE PkgConfig::runner_libs ${CMAKE_DL_LIBS})

kernelpace_embed(kp_runner harness_files "kernelpace.h=${CMAKE_BINARY_DIR}/include/kernelpace.h")
kernelpace_embed(kp_runner pytest_files
  "kernelpace_pytest.py=${CMAKE_CURRENT_SOURCE_DIR}/tools/kernelpace_pytest.py")
add_dependencies(kp_runner kernelpace_harness_header)
