# Joins the harness's parts into one header: cmake -DOUTPUT=FILE -P Join.cmake
#
# A part is pasted after the parts that it includes with quotes, and only once.

function(paste part)
  get_property(pasted GLOBAL PROPERTY pasted)
  if("${pasted}" MATCHES "<${part}>")
    return()
  endif()
  set_property(GLOBAL APPEND_STRING PROPERTY pasted "<${part}>")

  file(READ "${CMAKE_CURRENT_LIST_DIR}/${part}" text)
  string(REGEX MATCHALL "\n#include \"[a-z_]+\\.h\"" includes "${text}")
  foreach(line IN LISTS includes)
    string(REGEX MATCH "[a-z_]+\\.h" needed "${line}")
    paste("${needed}")
  endforeach()
  string(REGEX REPLACE "\n#include \"[a-z_]+\\.h\"|\n#pragma once" "" text "${text}")
  string(REGEX REPLACE "\n\n\n+" "\n\n" text "${text}")
  set_property(GLOBAL APPEND_STRING PROPERTY joined "${text}\n")
endfunction()

paste(api.h)
paste(main.h)
get_property(joined GLOBAL PROPERTY joined)
file(WRITE "${OUTPUT}"
     "/* Generated from kernelpace's harness/c/ folder. */\n"
     "#ifndef KP__KERNELPACE_H\n#define KP__KERNELPACE_H\n\n${joined}#endif\n")
