/* A stand-in for the part of libcuda.so.1 that finds the GPUs.
 *
 *   STANDIN_CUDA_INIT      the code that cuInit gives; 100 is a GPU that CUDA cannot reach
 *   STANDIN_CUDA_VERSION   the driver's, as in 12040
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include <cuda.h>

#include "cards.h"

/* The first GPU that CUDA_VISIBLE_DEVICES leaves, or NULL. */
static const struct nvmlDevice_st *first_visible(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES"), *order = getenv("CUDA_DEVICE_ORDER");
    bool by_bus = order && strcmp(order, "PCI_BUS_ID") == 0;
    visible = visible ? visible : "0";
    size_t length = strcspn(visible, ",");
    for (unsigned i = 0; length && i < CARD_COUNT; i++) {
        unsigned ordinal = by_bus ? i : CARD_COUNT - 1 - i;
        bool has_ordinal = length == 1 && (unsigned)(*visible - '0') == ordinal;
        if (has_ordinal || strncmp(visible, cards[i].uuid, length) == 0)
            return &cards[i];
    }
    return NULL;
}

/* The real one does this even where it then finds no GPU, and is silent about a wrong path. */
static void inject(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    void *found = library ? dlsym(library, "InitializeInjection") : NULL;
    int (*initialize)(void);
    memcpy(&initialize, &found, sizeof found);
    if (found)
        initialize();
}

CUresult cuInit(unsigned Flags)
{
    inject();
    if (Flags)
        return CUDA_ERROR_INVALID_VALUE;
    return first_visible() ? (CUresult)setting("STANDIN_CUDA_INIT", 0) : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = (int)setting("STANDIN_CUDA_VERSION", CUDA_VERSION);
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "unknown error";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return ordinal == 0 && first_visible() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    if (dev != 0 || !first_visible())
        return CUDA_ERROR_INVALID_DEVICE;
    const char *text = first_visible()->uuid + strlen("GPU-");
    for (size_t i = 0; i < sizeof uuid->bytes; i++, text += 2) {
        text += *text == '-';
        uuid->bytes[i] = (char)strtoul((const char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return CUDA_SUCCESS;
}
