/* The outline of a Python file, read without running it. */
#pragma once

#include "core/base/str.h"

/* `from MODULE import NAME as ALIAS`, or with no name, `import MODULE as ALIAS`. */
typedef struct {
    const char *module; /* A relative one starts with dots. */
    const char *name;
    const char *alias; /* What the file calls it; never NULL. */
} python_import;

/* A statement at the top level, with its decorators and its body, but without imports. */
typedef struct {
    const char *name; /* What it defines or assigns, or NULL. */
    const char *code;
    bool is_definition; /* Of a function or a class. */
} python_statement;

typedef struct {
    KP_LIST(python_import) imports; /* At any depth. */
    KP_LIST(python_statement) statements;
} python_source;

python_source python_source_read(kp_arena *arena, const char *text);
/* The text with spaces in the place of its comments, and of what its strings hold. */
char *python_code(kp_arena *arena, const char *text);
/* Whether the code has the dotted name, whole, and if it must be `called`, with ( or . after it. */
bool python_uses(const char *code, const char *name, bool called);
