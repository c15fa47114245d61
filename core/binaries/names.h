/* Kernels' symbols, and their names for people. */
#pragma once

#include "core/base/str.h"

/* Printable, and without the hashes that nvcc puts in the symbols of what is local to a file. */
const char *kp_symbol_normalise(kp_arena *arena, const char *symbol);
/* The same for a symbol of the host or the name of a source file, which also loses the number that
 * a compiler adds to tell namesakes apart. */
const char *kp_host_symbol_normalise(kp_arena *arena, const char *symbol);
/* The same for each such symbol in a text. Anything else comes back as it is. */
kp_str kp_text_normalise(kp_arena *arena, kp_str bytes);
/* The symbol itself if it is not mangled, or would cost too much to demangle. */
const char *kp_demangle(kp_arena *arena, const char *symbol);
