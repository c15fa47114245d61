# What `cmake --install` and the Debian package hold. No file names the prefix, so it can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(share "${CMAKE_INSTALL_DATADIR}")
set(made "${PROJECT_BINARY_DIR}/install")

install(FILES "${PROJECT_BINARY_DIR}/include/kernelpace.h" TYPE INCLUDE)
install(DIRECTORY harness/examples DESTINATION "${share}/kernelpace" PATTERN ".*" EXCLUDE)

set_target_properties(kernelpace_harness PROPERTIES EXPORT_NAME harness)
install(TARGETS kernelpace_harness EXPORT kernelpace
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT kernelpace NAMESPACE kernelpace:: FILE kernelpaceConfig.cmake
        DESTINATION "${share}/cmake/kernelpace")
write_basic_package_version_file("${made}/kernelpaceConfigVersion.cmake"
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES "${made}/kernelpaceConfigVersion.cmake" DESTINATION "${share}/cmake/kernelpace")

file(RELATIVE_PATH to_include "${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(harness/c/kernelpace.pc.in "${made}/kernelpace.pc" @ONLY)
install(FILES "${made}/kernelpace.pc" DESTINATION "${share}/pkgconfig")

if(NOT KERNELPACE_SERVICE)
  return()
endif()

install(TARGETS kernelpace)
set(manual "${PROJECT_BINARY_DIR}/cli/kernelpace")
install(FILES "${manual}.man" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" RENAME kernelpace.1)
install(FILES "${manual}.bash" DESTINATION "${share}/bash-completion/completions" RENAME kernelpace)
install(FILES "${manual}.zsh" DESTINATION "${share}/zsh/site-functions" RENAME _kernelpace)
install(FILES "${manual}.fish" DESTINATION "${share}/fish/vendor_completions.d")

# systemd looks in lib/, whatever the libraries' folder is called.
install(FILES deploy/systemd/kernelpace.service deploy/systemd/kernelpace-runner@.service
        DESTINATION lib/systemd/system)
install(FILES deploy/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME kernelpace.conf)

# These lie as in the repository, so that the manual's links hold.
install(FILES README.md CHANGELOG.md SECURITY.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY deploy/ci deploy/kubernetes DESTINATION "${CMAKE_INSTALL_DOCDIR}/deploy")
install(FILES deploy/nginx.conf DESTINATION "${CMAKE_INSTALL_DOCDIR}/deploy")
foreach(package preact uplot)
  install(FILES "${PROJECT_BINARY_DIR}/web/node_modules/${package}/LICENSE" TYPE DOC
          RENAME "${package}.copyright")
endforeach()

# The demo's project as it stands on its main branch.
file(STRINGS kernels/demo/history.txt history REGEX "^(commit| )")
set(demo_paths)
foreach(line IN LISTS history)
  if(line MATCHES "^commit ([a-z]+)")
    set(branch "${CMAKE_MATCH_1}")
  elseif(branch STREQUAL "main" AND line MATCHES "^ +([^. ][^ ]*) +(.+)$")
    list(APPEND demo_paths "${CMAKE_MATCH_1}")
    set("source_of_${CMAKE_MATCH_1}" "kernels/${CMAKE_MATCH_2}")
  endif()
endforeach()
list(REMOVE_DUPLICATES demo_paths)
foreach(path IN LISTS demo_paths)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  install(FILES "${source_of_${path}}" DESTINATION "${share}/kernelpace/demo/${folder}"
          RENAME "${name}")
endforeach()

include(cmake/Package.cmake)
