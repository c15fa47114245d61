/* A kernel's machine code, counted by kind of instruction, and how two builds of it differ. The
 * counts are static: they include paths that never run, and a loop counts once. */
#pragma once

#include "core/base/json_read.h"

typedef enum {
    KP_ANY_INSTRUCTION,
    KP_FP64,
    KP_DIVISION,
    KP_LOCAL,
    KP_WIDE_GLOBAL,
    KP_NARROW_GLOBAL,
    KP_BARRIER,
    KP_ATOMIC,
    KP_TENSOR,
    KP_INSTRUCTION_KINDS,
} kp_instruction_kind;
/* Their keys in JSON, which end with NULL, and their words for people. */
extern const char *const kp_instruction_keys[], *const kp_instruction_words[];

typedef struct {
    int64_t counts[KP_INSTRUCTION_KINDS];
    /* The source line, as in "blur.cu:52", with most of those that the other build lacks; or NULL.
     */
    const char *places[KP_INSTRUCTION_KINDS];
} kp_instructions;

/* As the members `instructions` and `places` of an open object. */
void kp_instructions_write(kp_writer *writer, const kp_instructions *instructions);
/* NULL if the object has none. */
const kp_instructions *kp_instructions_read(kp_arena *arena, kp_fields *fields);

enum { KP_MOST_DIFF_LINES = 80 };

/* Equal instructions of one source line that only one build has. */
typedef struct {
    int64_t count; /* Negative where they were removed. */
    const char *instruction;
    const char *place; /* May be NULL. */
} kp_diff_line;

typedef struct {
    KP_LIST(kp_diff_line) lines;
    int64_t omitted; /* Lines that did not fit. */
} kp_code_diff;

void kp_code_diff_write(kp_writer *writer, const char *key, const kp_code_diff *diff);
/* `object` may be NULL. Strings are borrowed. */
KP_CHECKED kp_status kp_code_diff_read(kp_code_diff *out, kp_arena *arena, const kp_json *object,
                                       kp_error *err);
