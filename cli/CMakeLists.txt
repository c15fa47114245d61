file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(kernelpace ${sources})
target_link_libraries(kernelpace PRIVATE kp_server kp_runner)
set_target_properties(kernelpace PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")

# The demo's history, and every file that it names.
set(kernels "${PROJECT_SOURCE_DIR}/kernels")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${kernels}/demo/history.txt")
file(STRINGS "${kernels}/demo/history.txt" demo_files REGEX "^ ")
list(TRANSFORM demo_files REPLACE "^.* " "")
list(APPEND demo_files demo/history.txt)
list(REMOVE_DUPLICATES demo_files)
list(TRANSFORM demo_files REPLACE "^.+$" "\\0=${kernels}/\\0")
kernelpace_embed(kernelpace demo_files ${demo_files})

# The first benchmarks that init writes.
set(templates "${CMAKE_CURRENT_SOURCE_DIR}/commands/init/templates")
set(examples "${PROJECT_SOURCE_DIR}/harness/examples")
set(init_files first.cmake first.go first.py first.rs)
list(TRANSFORM init_files REPLACE "^.+$" "\\0=${templates}/\\0.in")
kernelpace_embed(kernelpace init_files ${init_files}
                 "first.c=${examples}/sum.c" "first.cu=${examples}/square.cu")

# The man page and the completions, which the executable writes from its own tables.
set(forms man bash zsh fish)
list(TRANSFORM forms REPLACE "^.+$" "\\0=${CMAKE_CURRENT_SOURCE_DIR}/manual/\\0.in"
     OUTPUT_VARIABLE manual_files)
kernelpace_embed(kernelpace manual_files ${manual_files})
foreach(form IN LISTS forms)
  add_custom_command(TARGET kernelpace POST_BUILD
                     COMMAND kernelpace internal-manual ${form} > kernelpace.${form})
endforeach()
