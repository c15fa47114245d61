# kernelpace_embed(TARGET SYMBOL NAME=PATH...) gives TARGET a `const kp_embedded_file SYMBOL[]`.
# The assembler includes the files, so the executable needs nothing beside it.
function(kernelpace_embed target symbol)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c")
  set(text "#include \"core/base/file.h\"\n")
  set(index 0)
  foreach(entry IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.+)$" entry "${entry}")
    set(label "${symbol}_${index}")
    string(APPEND text
      "__asm__(\".pushsection .rodata\\n${label}: .incbin \\\"${CMAKE_MATCH_2}\\\"\\n\"\n"
      "        \"${label}_end: .byte 0\\n.popsection\");\n"
      "extern __attribute__((visibility(\"hidden\"))) const char ${label}[], ${label}_end[];\n")
    string(APPEND rows "    {\"${CMAKE_MATCH_1}\", ${label}, ${label}_end},\n")
    list(APPEND paths "${CMAKE_MATCH_2}")
    math(EXPR index "${index} + 1")
  endforeach()
  string(APPEND text "const kp_embedded_file ${symbol}[] = {\n${rows}    {0},\n};\n")
  file(CONFIGURE OUTPUT "${source}" CONTENT "${text}" @ONLY)
  # Link-time optimisation would put the labels and their table into different objects.
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${paths}"
                              COMPILE_OPTIONS -fno-lto)
  target_sources(${target} PRIVATE "${source}")
endfunction()
