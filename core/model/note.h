/* One file may hold the same benchmarks several times, each list under a note such as "Before". The
 * note is a parameter, and the last part of the suite, which keeps the lists apart. */
#pragma once

#include "core/model/measurement.h"

#define KP_NOTE "note"

void kp_note_add(kp_result *result, kp_arena *arena, const char *note);
/* Takes it off again, if there is one. Copies of the result are not changed. */
void kp_note_remove(kp_result *result, kp_arena *arena);
/* The side that the first telling word of a note names, or KP_SIDES. */
kp_side kp_note_side(kp_str note);
