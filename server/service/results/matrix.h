/* The jobs of a CI matrix measure one commit on one kind of machine, each with other releases of
 * its software. Each such cell is a testbed of its own, such as "H100 [lib.python=3.11]". */
#pragma once

#include "server/service/history/lineage.h"

/* Gives the testbed for an upload of the commit on `machine`. If the upload shows the commit's
 * earlier ones to be cells too, it renames theirs, so that their order makes no difference. */
KP_CHECKED kp_status matrix_place(const char **out_testbed, lineage in, const char *sha,
                                  const char *machine, const kp_properties *environment,
                                  kp_error *err);

/* The testbed without its cell. */
const char *matrix_machine(kp_arena *arena, const char *testbed);
/* Whether two testbeds are the same but for their cells. */
bool matrix_same_machine(const char *testbed, const char *other);
/* Whether no software that both environments name has different releases. */
bool matrix_same_cell(kp_arena *arena, const kp_properties *one, const kp_properties *other);
