/* Calling NVML, for the files behind gpu.h. nvml.h is often absent, so what we use of it stands
 * here and there; the tests' stand-in is built on the real header. Every function gives 0 on
 * success. */
#pragma once

#include "runner/probe/gpu.h"

#include <dlfcn.h>

enum { NVML_DRIVER_NOT_LOADED = 9, NVML_LIBRARY_NOT_FOUND = 12, NVML_NO_SUCH_FUNCTION = 13 };
enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2, NVML_TEMPERATURE_GPU = 0, NVML_TEXT_BYTES = 96 };

struct gpu {
    void *library;
    void *handle;
    char uuid[NVML_TEXT_BYTES];
    unsigned index;
};

/* Calls a function that this NVML may lack. `types` are its parameters, in brackets. */
#define NVML(device, name, types, ...)                                                        \
    (dlsym((device)->library, (name))                                                         \
         ? ((int(*) types)dlsym((device)->library, (name)))(__VA_ARGS__) /* NOLINT: a type */ \
         : NVML_NO_SUCH_FUNCTION)

static inline bool nvml_read(const gpu *device, const char *name, void *out)
{
    return NVML(device, name, (void *, void *), device->handle, out) == 0;
}

/* For the functions that take a kind of clock or sensor. */
static inline unsigned nvml_read_kind(const gpu *device, const char *name, int kind)
{
    unsigned value = 0;
    return NVML(device, name, (void *, int, unsigned *), device->handle, kind, &value) ? 0 : value;
}
