# CPack runs this on the installed files, to put them as Debian wants them.

set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
set(doc "${share}/doc/kernelpace")

# Debian's zsh reads site-functions only under /usr/local.
file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/copyright" DESTINATION "${doc}" NO_SOURCE_PERMISSIONS)
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog"
     "kernelpace (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Built from source. The repository's history lists the changes.\n\n"
     " -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
execute_process(COMMAND gzip -9n "${doc}/changelog" "${share}/man/man1/kernelpace.1"
                COMMAND_ERROR_IS_FATAL ANY)
