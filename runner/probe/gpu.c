#include "runner/probe/gpu.h"

#include "core/base/file.h"
#include "runner/probe/cuda_order.h"
#include "runner/probe/nvml.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} nvml_pci_info;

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

static unsigned count_devices(const gpu *device)
{
    unsigned count = 0;
    return NVML(device, "nvmlDeviceGetCount_v2", (unsigned *), &count) == 0 ? count : 0;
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
    if (count_devices(device) == 0)
        return kp_fail(err, KP_NOT_FOUND, "the NVIDIA driver sees no GPU");
    return KP_OK;
}

static int select_index(gpu *device, unsigned index)
{
    return NVML(device, "nvmlDeviceGetHandleByIndex_v2", (unsigned, void **), index,
                &device->handle);
}

/* CUDA takes the start of a UUID that only one GPU has, and NVML does not. */
static const char *complete_uuid(gpu *device, kp_arena *arena, const char *start)
{
    const char *whole = start;
    unsigned matches = 0;
    for (unsigned i = 0; kp_after(start, "GPU-") && i < count_devices(device); i++) {
        char uuid[NVML_TEXT_BYTES];
        if (select_index(device, i) == 0 && read_text(device, "nvmlDeviceGetUUID", uuid) &&
            kp_after(uuid, start)) {
            whole = kp_strdup(arena, uuid);
            matches++;
        }
    }
    return matches == 1 ? whole : start;
}

/* A number in $CUDA_VISIBLE_DEVICES counts from the fastest GPU, and NVML's along the PCI bus. */
static bool first_visible_is_in_cudas_order(const gpu *device)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && *visible >= '0' && *visible <= '9' && count_devices(device) > 1 &&
           !kp_equal(getenv("CUDA_DEVICE_ORDER"), "PCI_BUS_ID");
}

static kp_status select_device(gpu *device, const char *choice, kp_error *err)
{
    int64_t index;
    int code = kp_parse_int(&index, choice) && index >= 0 && index < 4096
                   ? select_index(device, (unsigned)index)
                   : NVML(device, "nvmlDeviceGetHandleByUUID", (const char *, void **), choice,
                          &device->handle);
    if (code != 0)
        return kp_fail(err, KP_INVALID, "there is no GPU \"%s\" (%s); nvidia-smi -L lists them",
                       choice, error_text(device, code));
    if (!read_text(device, "nvmlDeviceGetUUID", device->uuid))
        return kp_fail(err, KP_FAILED, "GPU %s does not give its UUID", choice);
    nvml_read(device, "nvmlDeviceGetIndex", &device->index);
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
    if (!choice && first_visible_is_in_cudas_order(device))
        KP_TRY(cuda_first_uuid(&wanted, arena, err));
    KP_TRY(select_device(device, complete_uuid(device, arena, wanted), err));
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
    if (!nvml_read(device, "nvmlDeviceGetMinorNumber", &minor))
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
    nvml_read(device, "nvmlDeviceGetMemoryInfo", memory_bytes);
    nvml_read(device, "nvmlDeviceGetPowerManagementLimit", &milliwatts);
    const struct {
        const char *key;
        unsigned long long value;
    } figures[] = {
        {"gpu.memory_mib", memory_bytes[0] >> 20},
        {"gpu.power_limit_w", (milliwatts + 500) / 1000},
        {"gpu.max_sm_clock_mhz",
         nvml_read_kind(device, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_SM)},
        {"gpu.max_memory_clock_mhz",
         nvml_read_kind(device, "nvmlDeviceGetMaxClockInfo", NVML_CLOCK_MEMORY)},
    };
    for (size_t i = 0; i < KP_COUNT(figures); i++)
        if (figures[i].value)
            kp_properties_set(environment, arena, figures[i].key,
                              kp_sprintf(arena, "%llu", figures[i].value));
    if (nvml_read(device, "nvmlDeviceGetComputeMode", &mode) && mode < KP_COUNT(compute_modes))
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
    if (nvml_read(device, "nvmlDeviceGetPciInfo_v3", &pci))
        kp_properties_set(environment, arena, "host.gpu_pci_bus_id",
                          kp_sprintf(arena, "%04X:%02X:%02X.0", pci.domain, pci.bus, pci.device));
    describe_driver(device, environment, arena);
    describe_settings(device, environment, arena);
}

unsigned gpu_busy_percent(const gpu *device)
{
    unsigned percent[2] = {0}; /* Kernels, memory. */
    return nvml_read(device, "nvmlDeviceGetUtilizationRates", percent) ? percent[0] : 0;
}

bool gpu_unloads_when_idle(const gpu *device)
{
    unsigned persistent = 0;
    return nvml_read(device, "nvmlDeviceGetPersistenceMode", &persistent) && !persistent;
}
