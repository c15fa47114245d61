# kernelpace_use_libraries(TARGET MODULE...) links pkg-config's modules, such as sqlite3>=3.38.
# Each is looked for by itself. Asked for together, one that the system has would lead CMake to the
# system's older copy of another.
function(kernelpace_use_libraries target)
  foreach(module IN LISTS ARGN)
    string(REGEX REPLACE ">=.*" "" name "${module}")
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL "${module}")
    target_link_libraries(${target} PRIVATE PkgConfig::${name})
  endforeach()
endfunction()
