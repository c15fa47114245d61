/* What of a file can bear on how it runs. Two builds of one source differ in the rest: nvcc puts
 * the names of its temporary files among the symbols, and debug information has the build's folder.
 */
#pragma once

#include "core/base/str.h"

/* The SHA-256 of a linked ELF file without its symbol table, debug information and build id, and
 * without what nvcc varies in its GPU code. Of any other file, it is that of all its bytes. */
const char *kp_essence_hash(kp_arena *arena, kp_str file);
