/* Machine code as `nvdisasm -c -gi` prints it. The text may be anyone's. */
#pragma once

#include "core/base/map.h"
#include "core/model/instructions.h"

typedef struct {
    const char *text;  /* With no register's number, label or parameter's offset. */
    const char *place; /* As in "blur.cu:52"; NULL if the build has no line information. */
    unsigned kinds;    /* A bit for each kp_instruction_kind. */
} kp_instruction;

typedef KP_LIST(kp_instruction) kp_sass;

/* From the symbol of each section of code to its kp_sass. Lines of other forms are passed over, and
 * so is padding. */
kp_map kp_sass_read(kp_arena *arena, kp_str text);

kp_instructions kp_sass_count(const kp_sass *code);

/* The instructions that one build has and the other lacks, in whatever order they come: a compiler
 * moves most of them at the least change. Either may be empty. It also sets each side's `places`.
 * Nothing that comes out points into the code. */
kp_code_diff kp_sass_compare(kp_instructions *base_counts, kp_instructions *head_counts,
                             kp_arena *arena, const kp_sass *base, const kp_sass *head);
