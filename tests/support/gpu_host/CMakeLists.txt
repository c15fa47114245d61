# What the stand-in nvcc gives for the sources that the GPU's checks compile.
set(CMAKE_CXX_EXTENSIONS OFF)
foreach(name known_duration varied_kernels demo)
  add_executable(standin_${name} ${name}.cpp)
  target_link_libraries(standin_${name} PRIVATE kernelpace::harness standin_cuda_runtime)
endforeach()
