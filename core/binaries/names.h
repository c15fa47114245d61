/* Kernels' symbols, and their names for people. */
#pragma once

#include "core/base/str.h"

/* Printable, and without the hashes that nvcc puts in the symbols of what is local to a file. */
const char *kp_symbol_normalise(kp_arena *arena, const char *symbol);
/* The symbol itself if it is not mangled, or would cost too much to demangle. */
const char *kp_demangle(kp_arena *arena, const char *symbol);
