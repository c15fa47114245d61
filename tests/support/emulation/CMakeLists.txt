# Adds the library `name`: the emulation, and the flags for CUDA files that are compiled against it.
# PORTABLE forces the <ucontext.h> fibers. TSAN puts those files, but not the scheduler, under TSan.
function(add_emulation name)
  cmake_parse_arguments(PARSE_ARGV 1 with "PORTABLE;TSAN" "" "")
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  add_library(${name} STATIC "${here}/emulation.cpp" "${here}/fiber.cpp")
  target_include_directories(${name} PUBLIC "${here}")
  # Kernels read pixels through vector types, which nvcc allows, and use #pragma unroll.
  target_compile_options(${name} INTERFACE -g1
                         "$<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing;-Wno-unknown-pragmas>")
  if(with_PORTABLE)
    target_compile_definitions(${name} PRIVATE EMULATION_PORTABLE)
  endif()
  if(with_TSAN)
    target_compile_definitions(${name} PRIVATE EMULATION_TSAN)
    target_compile_options(${name} INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=thread>")
    target_link_options(${name} INTERFACE -fsanitize=thread)
  endif()
endfunction()

# Sets `works` if a program under TSan starts here, and `launcher` to the command that it needs in
# front. Older TSan runtimes fail under the wide address randomisation of newer Linux kernels.
function(emulation_probe_tsan works launcher)
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/tsan_probe")
  try_compile(compiled SOURCE_FROM_CONTENT probe.c "int main(void) { return 0; }"
              LINK_OPTIONS -fsanitize=thread COPY_FILE "${probe}")
  set(${works} OFF PARENT_SCOPE)
  foreach(prefix "setarch;-R" "env")
    execute_process(COMMAND ${prefix} "${probe}" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(compiled AND NOT failed)
      set(${works} ON PARENT_SCOPE)
      set(${launcher} "${prefix}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()
