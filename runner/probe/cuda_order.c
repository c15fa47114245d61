#include "runner/probe/cuda_order.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { UUID_BYTES = 16 };

static bool ask_driver(unsigned char uuid[UUID_BYTES])
{
    /* Never closed: the driver leaves threads behind. */
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver)
        return false;
    int (*init)(unsigned) = (int (*)(unsigned))dlsym(driver, "cuInit");
    int (*get)(int *, int) = (int (*)(int *, int))dlsym(driver, "cuDeviceGet");
    int (*get_uuid)(void *, int) = (int (*)(void *, int))dlsym(driver, "cuDeviceGetUuid_v2");
    int device = 0;
    return init && get && get_uuid && init(0) == 0 && get(&device, 0) == 0 &&
           get_uuid(uuid, device) == 0;
}

kp_status cuda_first_uuid(const char **out, kp_arena *arena, kp_error *err)
{
    unsigned char uuid[UUID_BYTES];
    if (!ask_driver(uuid))
        return kp_fail(err, KP_FAILED,
                       "CUDA finds no GPU for CUDA_VISIBLE_DEVICES=%s; give that or --gpu a UUID "
                       "from nvidia-smi -L",
                       getenv("CUDA_VISIBLE_DEVICES"));
    kp_buf text = {.arena = arena};
    kp_buf_puts(&text, "GPU");
    for (int i = 0; i < UUID_BYTES; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        kp_buf_printf(&text, "%s%02x", starts_group ? "-" : "", uuid[i]);
    }
    *out = kp_buf_text(&text);
    return KP_OK;
}
