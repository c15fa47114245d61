#include "workloads.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTS = 100, EXTRA_PARTS = 0, PART_SIZE = 1024, SIZE = PARTS * PART_SIZE };

struct workspace {
    float in[PARTS][PART_SIZE], out[PARTS][PART_SIZE];
    uint32_t words[PARTS][PART_SIZE];
    uint32_t links[SIZE]; /* One cycle through all of its indices. */
    uint32_t bins[256];
    uint64_t carried; /* From step to step, so that none can be left out. */
    size_t steps;
};

static void axpy(workspace *space, size_t part)
{
    for (size_t i = 0; i < PART_SIZE; i++)
        space->out[part][i] = 0.5F * space->out[part][i] + space->in[part][i];
}

static void dot(workspace *space, size_t part)
{
    float sum = 0;
    for (size_t i = 0; i < PART_SIZE; i++)
        sum += space->in[part][i] * space->in[0][i];
    space->out[part][0] = sum;
}

static void matmul(workspace *space, size_t part)
{
    enum { SIDE = 16 };
    for (size_t row = 0; row < SIDE; row++) {
        for (size_t column = 0; column < SIDE; column++) {
            float sum = 0;
            for (size_t k = 0; k < SIDE; k++)
                sum += space->in[part][row * SIDE + k] * space->in[0][k * SIDE + column];
            space->out[part][row * SIDE + column] = sum;
        }
    }
}

static void blur(workspace *space, size_t part)
{
    const float *in = space->in[part];
    for (size_t i = 2; i < PART_SIZE - 2; i++)
        space->out[part][i] =
            (in[i - 2] + in[i + 2] + 4 * (in[i - 1] + in[i + 1]) + 6 * in[i]) / 16;
}

static void transpose(workspace *space, size_t part)
{
    enum { SIDE = 32 };
    for (size_t row = 0; row < SIDE; row++)
        for (size_t column = 0; column < SIDE; column++)
            space->out[part][column * SIDE + row] = space->in[part][row * SIDE + column];
}

static void copy(workspace *space, size_t part)
{
    memcpy(space->out[part], space->in[part], sizeof space->out[part]);
}

static void histogram(workspace *space, size_t part)
{
    for (size_t i = 0; i < PART_SIZE; i++)
        space->bins[space->words[part][i] >> 24]++;
}

static void hash(workspace *space, size_t part)
{
    uint64_t state = space->carried;
    for (size_t i = 0; i < PART_SIZE; i++)
        state = (state ^ state >> 29 ^ space->words[part][i]) * 0x100000001b3U;
    space->carried = state;
}

static void chase(workspace *space, size_t part)
{
    uint32_t at = (uint32_t)((space->carried + part) % SIZE);
    for (size_t i = 0; i < 256; i++)
        at = space->links[at];
    space->carried = at;
}

static int ascending(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static void sort(workspace *space, size_t part)
{
    enum { COUNT = 64 };
    uint32_t keys[COUNT];
    memcpy(keys, space->words[part], sizeof keys);
    qsort(keys, COUNT, sizeof *keys, ascending);
    space->carried += keys[COUNT / 2];
}

static void transcend(workspace *space, size_t part)
{
    for (size_t i = 0; i < 256; i++)
        space->out[part][i] = expf(sinf(6 * space->in[part][i]));
}

static void format(workspace *space, size_t part)
{
    char text[32];
    for (size_t i = 0; i < 16; i++)
        space->carried += (uint64_t)snprintf(text, sizeof text, "%.6g", (double)space->in[part][i]);
}

const workload workloads[] = {
    {"axpy", axpy},
    {"dot", dot},
    {"matmul", matmul},
    {"blur", blur},
    {"transpose", transpose},
    {"copy", copy},
    {"histogram", histogram},
    {"hash", hash},
    {"chase", chase},
    {"sort", sort},
    {"transcend", transcend},
    {"format", format},
    {0},
};

static uint32_t next_word(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

workspace *workspace_new(void)
{
    workspace *space = calloc(1, sizeof *space);
    if (!space)
        abort();
    space->steps = PARTS + EXTRA_PARTS;

    uint64_t state = 1;
    for (uint32_t i = 0; i < SIZE; i++) {
        uint32_t word = next_word(&state), earlier = i ? word % i : 0;
        space->words[i / PART_SIZE][i % PART_SIZE] = word;
        space->in[i / PART_SIZE][i % PART_SIZE] = (float)word * 0x1p-32F;
        space->links[i] = space->links[earlier];
        space->links[earlier] = i;
    }
    return space;
}

void workload_iterate(const workload *work, workspace *space)
{
    for (size_t step = 0; step < space->steps; step++)
        work->step(space, step % PARTS);
}
