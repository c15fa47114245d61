/* Ctrl-C and its kin, for the commands that must clean up. They are held back and asked about, so
 * no handler or global flag is needed. */
#pragma once

#include <stdbool.h>

/* Call before any thread starts. It also turns SIGPIPE into an error. */
void signals_hold(void);
/* Safe from any thread. Once true, it stays so. */
bool signals_interrupted(void);
/* Lets a held signal end the process, so that the shell sees why it did. */
void signals_release(void);
