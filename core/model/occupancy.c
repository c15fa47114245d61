/* How many of a kernel's warps fit on one SM, with the most shared memory that it can be given. */
#include "core/model/kernel.h"

#include <math.h>
#include <stdlib.h>

enum { WARP = 32, MOST_THREADS = 1024, MOST_REGISTERS = 255, REGISTER_UNIT = 256 };
/* An SM's 65,536 registers are in four partitions, and a warp's all come from one. */
enum { PARTITIONS = 4, PARTITION_REGISTERS = 16384 };

typedef struct {
    int sm, warps, blocks, shared_kb, shared_unit_bytes, reserved_bytes;
    int barriers; /* Shared by its blocks. 0 where NVIDIA's calculator counts no such limit. */
} architecture;

static const architecture architectures[] = {
    {70, 64, 32, 96, 256, 0, 0},       {75, 32, 16, 64, 256, 0, 0},
    {80, 64, 32, 164, 128, 1024, 0},   {86, 48, 16, 100, 128, 1024, 0},
    {87, 48, 16, 164, 128, 1024, 0},   {88, 48, 16, 100, 128, 1024, 0},
    {89, 48, 24, 100, 128, 1024, 0},   {90, 64, 32, 228, 128, 1024, 64},
    {100, 64, 32, 228, 128, 1024, 64}, {101, 48, 24, 228, 128, 1024, 24},
    {103, 64, 32, 228, 128, 1024, 64}, {110, 48, 24, 228, 128, 1024, 24},
    {120, 48, 24, 100, 128, 1024, 24}, {121, 48, 24, 100, 128, 1024, 24},
};

static const architecture *find(const char *arch)
{
    const char *digits = kp_after(arch, "sm_");
    long sm = digits ? strtol(digits, NULL, 10) : 0;
    for (size_t i = 0; i < KP_COUNT(architectures); i++)
        if (architectures[i].sm == sm)
            return &architectures[i];
    return NULL;
}

static int64_t round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

double kp_kernel_occupancy(const kp_kernel *kernel)
{
    const architecture *sm = find(kernel->arch);
    if (!sm || kernel->block_size <= 0 || kernel->registers < 0 || kernel->shared_bytes < 0)
        return NAN;
    if (kernel->block_size > MOST_THREADS || kernel->registers > MOST_REGISTERS)
        return 0;
    int64_t warps = round_up(kernel->block_size, WARP) / WARP;
    int64_t registers = round_up(kernel->registers * WARP, REGISTER_UNIT);
    int64_t shared = round_up(kernel->shared_bytes + sm->reserved_bytes, sm->shared_unit_bytes);
    int64_t blocks = least(sm->blocks, sm->warps / warps);
    if (registers)
        blocks = least(blocks, PARTITION_REGISTERS / registers * PARTITIONS / warps);
    if (shared)
        blocks = least(blocks, (int64_t)sm->shared_kb * 1024 / shared);
    if (sm->barriers && kernel->barriers > 0)
        blocks = least(blocks, sm->barriers / kernel->barriers);
    return (double)(blocks * warps) / sm->warps;
}
