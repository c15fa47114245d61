/* The two GPUs of the stand-in driver, in NVML's order, which is that of the PCI bus. The second
 * is the faster, so CUDA by default puts it first. */
#pragma once

#include <stdlib.h>

enum { CARD_COUNT = 2 };

struct nvmlDevice_st {
    unsigned index;
    const char *uuid, *name;
};

static const struct nvmlDevice_st cards[CARD_COUNT] = {
    {0, "GPU-00000000-0000-0000-0000-00000000000a", "Stand-in GPU"},
    {1, "GPU-11111111-1111-1111-1111-11111111111b", "Second stand-in GPU"}};

static inline unsigned long setting(const char *name, unsigned long fallback)
{
    const char *value = getenv(name);
    return value ? strtoul(value, NULL, 0) : fallback;
}
