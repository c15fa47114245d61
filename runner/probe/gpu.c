#include "runner/probe/gpu.h"

#include "core/base/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* nvml.h is often absent, so what we use of it stands here. Every function gives 0 on success. */
enum { NVML_DRIVER_NOT_LOADED = 9, NVML_LIBRARY_NOT_FOUND = 12, NVML_NO_SUCH_FUNCTION = 13 };
enum { NVML_CLOCK_SM = 1, NVML_CLOCK_MEMORY = 2, NVML_TEMPERATURE_GPU = 0, NVML_TEXT_BYTES = 96 };

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} nvml_pci_info;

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

static bool read_into(const gpu *device, const char *name, void *out)
{
    return NVML(device, name, (void *, void *), device->handle, out) == 0;
}

/* For the functions that take a kind of clock or sensor. */
static unsigned read_kind(const gpu *device, const char *name, int kind)
{
    unsigned value = 0;
    return NVML(device, name, (void *, int, unsigned *), device->handle, kind, &value) ? 0 : value;
}

static bool read_text(const gpu *device, const char *name, char text[NVML_TEXT_BYTES])
{
    return NVML(device, name, (void *, char *, unsigned), device->handle, text, NVML_TEXT_BYTES) ==
           0;
}

static const char *error_text(const gpu *device, int code)
{
    const char *(*describe)(int) = (const char *(*)(int))dlsym(device->library, "nvmlErrorString");
    return describe ? describe(code) : "unknown error";
}

static void close_gpu(void *object)
{
    gpu *device = object;
    (void)NVML(device, "nvmlShutdown", (void), );
}

/* NULL if the variable hides every GPU. */
static const char *default_choice(kp_arena *arena)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible)
        return "0";
    const char *first = kp_str_copy(arena, (kp_str){visible, strcspn(visible, ",")});
    bool valid =
        (*first >= '0' && *first <= '9') || kp_after(first, "GPU-") || kp_after(first, "MIG-");
    return valid ? first : NULL;
}

/* KP_NOT_FOUND if the machine has no GPU. A driver that is there but broken is an error, since
 * timing the CPU in its place would look like a result. */
static kp_status load(gpu *device, kp_arena *arena, kp_error *err)
{
    /* Never closed: NVML leaves threads behind. */
    device->library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!device->library)
        return kp_fail(err, KP_NOT_FOUND, "this machine has no NVIDIA driver");
    int code = NVML(device, "nvmlInit_v2", (void), );
    if (code == NVML_DRIVER_NOT_LOADED || code == NVML_LIBRARY_NOT_FOUND)
        return kp_fail(err, KP_NOT_FOUND, "the NVIDIA driver is not loaded");
    if (code != 0)
        return kp_fail(err, KP_FAILED,
                       "the NVIDIA driver does not work: %s; set CUDA_VISIBLE_DEVICES to nothing "
                       "to go without the GPU",
                       error_text(device, code));
    kp_arena_defer(arena, close_gpu, device);
    unsigned count = 0;
    if (NVML(device, "nvmlDeviceGetCount_v2", (unsigned *), &count) != 0 || count == 0)
        return kp_fail(err, KP_NOT_FOUND, "the NVIDIA driver sees no GPU");
    return KP_OK;
}

static kp_status select_device(gpu *device, const char *choice, kp_error *err)
{
    int64_t index;
    int code = kp_parse_int(&index, choice) && index >= 0 && index < 4096
                   ? NVML(device, "nvmlDeviceGetHandleByIndex_v2", (unsigned, void **),
                          (unsigned)index, &device->handle)
                   : NVML(device, "nvmlDeviceGetHandleByUUID", (const char *, void **), choice,
                          &device->handle);
    if (code != 0)
        return kp_fail(err, KP_INVALID, "there is no GPU \"%s\" (%s); nvidia-smi -L lists them",
                       choice, error_text(device, code));
    if (!read_text(device, "nvmlDeviceGetUUID", device->uuid))
        return kp_fail(err, KP_FAILED, "GPU %s does not give its UUID", choice);
    read_into(device, "nvmlDeviceGetIndex", &device->index);
    return KP_OK;
}

kp_status gpu_open(gpu **out, kp_arena *arena, const char *choice, kp_error *err)
{
    *out = NULL;
    const char *wanted = choice ? choice : default_choice(arena);
    if (!wanted)
        return KP_OK;
    gpu *device = KP_NEW(arena, gpu, 1);
    kp_status status = load(device, arena, err);
    if (status == KP_NOT_FOUND)
        return choice ? kp_context(err, KP_FAILED, "cannot use GPU %s", choice) : KP_OK;
    KP_TRY(status);
    KP_TRY(select_device(device, wanted, err));
    *out = device;
    return KP_OK;
}

const char *gpu_uuid(const gpu *device)
{
    return device->uuid;
}

unsigned gpu_index(const gpu *device)
{
    return device->index;
}

kp_status gpu_nodes(kp_strings *out, const gpu *device, kp_arena *arena, kp_error *err)
{
    static const char *const shared[] = {"/dev/nvidiactl", "/dev/nvidia-uvm",
                                         "/dev/nvidia-uvm-tools"};
    unsigned minor = 0; /* It need not be the index. */
    if (!read_into(device, "nvmlDeviceGetMinorNumber", &minor))
        return kp_fail(err, KP_FAILED,
                       "%s has no device node of its own to give to a sandbox, as with MIG or WSL; "
                       "run the runner in a container, with --no-sandbox",
                       device->uuid);
    *KP_PUSH(arena, out) = kp_sprintf(arena, "/dev/nvidia%u", minor);
    for (size_t i = 0; i < KP_COUNT(shared); i++)
        *KP_PUSH(arena, out) = shared[i];
    return KP_OK;
}

bool gpu_has_memory_node(void)
{
    return kp_file_exists("/dev/nvidia-uvm");
}

kp_strings gpu_driver_folders(const gpu *device, kp_arena *arena)
{
    kp_strings folders = {0};
    char *rest = kp_strdup(arena, getenv("LD_LIBRARY_PATH")), origin[PATH_MAX];
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (*folder == '/')
            *KP_PUSH(arena, &folders) = folder;
    if (dlinfo(device->library, RTLD_DI_ORIGIN, origin) == 0)
        *KP_PUSH(arena, &folders) = kp_strdup(arena, origin);
    return folders;
}

static void describe_driver(const gpu *device, kp_properties *environment, kp_arena *arena)
{
    char text[NVML_TEXT_BYTES];
    int version = 0;
    if (NVML(device, "nvmlSystemGetDriverVersion", (char *, unsigned), text, sizeof text) == 0)
        kp_properties_set(environment, arena, "gpu.driver", text);
    if (NVML(device, "nvmlSystemGetCudaDriverVersion_v2", (int *), &version) == 0)
        kp_properties_set(environment, arena, "cuda.driver",
                          kp_sprintf(arena, "%d.%d", version / 1000, version % 1000 / 10));
}

static void describe_settings(const gpu *device, kp_properties *environment, kp_arena *arena)
{
    static const char *const compute_modes[] = {"default", "exclusive thread", "prohibited",
                                                "exclusive process"};
    unsigned long long memory_bytes[3] = {0}; /* Total, free, used. */
    unsigned milliwatts = 0, mode = 0, ecc = 0, pending_ecc = 0;
    read_into(device, "nvmlDeviceGetMemoryInfo", memory_bytes);
    read_into(device, "nvmlDeviceGetPowerManagementLimit", &milliwatts);
    const struct {
        const char *key;
        unsigned long long value;
    } figures[] = {
        {"gpu.memory_mib", memory_bytes[0] >> 20},
        {"gpu.power_limit_w", (milliwatts + 500) / 1000},
        {"gpu.max_sm_clock_mhz", read_kind(device, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_SM)},
        {"gpu.max_memory_clock_mhz",
         read_kind(device, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_MEMORY)},
    };
    for (size_t i = 0; i < KP_COUNT(figures); i++)
        if (figures[i].value)
            kp_properties_set(environment, arena, figures[i].key,
                              kp_sprintf(arena, "%llu", figures[i].value));
    if (read_into(device, "nvmlDeviceGetComputeMode", &mode) && mode < KP_COUNT(compute_modes))
        kp_properties_set(environment, arena, "gpu.compute_mode", compute_modes[mode]);
    if (NVML(device, "nvmlDeviceGetEccMode", (void *, unsigned *, unsigned *), device->handle, &ecc,
             &pending_ecc) == 0)
        kp_properties_set(environment, arena, "gpu.ecc", ecc ? "on" : "off");
}

void gpu_describe(const gpu *device, kp_properties *environment, kp_arena *arena)
{
    char name[NVML_TEXT_BYTES];
    nvml_pci_info pci = {0};
    if (read_text(device, "nvmlDeviceGetName", name))
        kp_properties_set(environment, arena, "gpu.name", name);
    int major = 0, minor = 0;
    if (NVML(device, "nvmlDeviceGetCudaComputeCapability", (void *, int *, int *), device->handle,
             &major, &minor) == 0)
        kp_properties_set(environment, arena, "gpu.compute_capability",
                          kp_sprintf(arena, "%d.%d", major, minor));
    kp_properties_set(environment, arena, "host.gpu_uuid", device->uuid);
    if (read_into(device, "nvmlDeviceGetPciInfo_v3", &pci))
        kp_properties_set(environment, arena, "host.gpu_pci_bus_id",
                          kp_sprintf(arena, "%04X:%02X:%02X.0", pci.domain, pci.bus, pci.device));
    describe_driver(device, environment, arena);
    describe_settings(device, environment, arena);
}

gpu_state gpu_read_state(const gpu *device)
{
    /* The other bits say that it is idle, or that the operator has set the clocks. */
    static const struct {
        unsigned long long bits;
        const char *cause;
    } throttles[] = {{0x60, "heat"},
                     {0x80, "the power brake"},
                     {0x8, "a hardware slowdown"},
                     {0x4, "the power cap"}};
    gpu_state state = {read_kind(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM),
                       read_kind(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_MEMORY),
                       read_kind(device, "nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU), NULL};
    unsigned long long reasons = 0;
    if (!read_into(device, "nvmlDeviceGetCurrentClocksEventReasons", &reasons))
        read_into(device, "nvmlDeviceGetCurrentClocksThrottleReasons", &reasons);
    for (size_t i = 0; i < KP_COUNT(throttles) && !state.throttle; i++)
        if (reasons & throttles[i].bits)
            state.throttle = throttles[i].cause;
    return state;
}

unsigned gpu_busy_percent(const gpu *device)
{
    unsigned percent[2] = {0}; /* Kernels, memory. */
    return read_into(device, "nvmlDeviceGetUtilizationRates", percent) ? percent[0] : 0;
}

bool gpu_unloads_when_idle(const gpu *device)
{
    unsigned persistent = 0;
    return read_into(device, "nvmlDeviceGetPersistenceMode", &persistent) && !persistent;
}
