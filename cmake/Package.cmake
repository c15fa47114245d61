# The Debian package, which deploy/deb.sh makes.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/deploy/debian/Arrange.cmake")
set(CPACK_PACKAGE_CONTACT "kernelpace <root@localhost>" CACHE STRING "The package's maintainer")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "kernelpace builds two commits, times them in turn on one GPU, and says what
got slower, by how much, and what changed in the compiled kernels. This
package has the command, which is also the server and the runner, their
systemd units, and the benchmark harness for C, C++ and CUDA.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
# A runner needs the first three, and the demo the rest. A server needs none.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "bubblewrap (>= 0.8), ccache, git, gcc | c-compiler, libc6-dev, make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git-lfs, openssh-client, valgrind")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND "${PROJECT_SOURCE_DIR}/deploy/debian/")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
