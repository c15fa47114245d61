/* What every fuzz target includes. run.sh starts a target once for each folder in seeds/TARGET/. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The name of that folder; NULL if the program was started by hand. */
static inline const char *fuzz_variant(void)
{
    return getenv("FUZZ_VARIANT");
}

#define FUZZ_CHECK(condition)                                               \
    do {                                                                    \
        if (!(condition)) {                                                 \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                        \
        }                                                                   \
    } while (0)
