#include "runner/explain/disassembly.h"

#include "core/base/file.h"
#include "core/binaries/binary.h"
#include "core/binaries/sass.h"

enum { TIMEOUT_MS = 10 * 60000, LARGEST_LISTING_BYTES = 512 << 20 };

static const char command[] =
    NVDISASM_PATH "; command -v nvdisasm >/dev/null || { echo 'not installed'; exit 1; }\n"
                  "exec nvdisasm --print-code --print-line-info-inline --no-dataflow "
                  "--cuda-function-index \"$1\" \"$2\" >\"$3\"";

/* One side's kernels. Each list has a place for every change. */
typedef struct {
    const disassembler *tool;
    kp_arena *arena;
    size_t count;
    const kp_kernel **kernels;
    kp_kernel_code *codes;
    const kp_sass **listings;
} side_work;

/* Finds all of the file's kernels at once, as that unpacks its cubins. */
static kp_status extract(side_work *work, const char *file, kp_error *err)
{
    kp_arena brief = {0};
    const kp_kernel **wanted = KP_NEW(&brief, const kp_kernel *, work->count);
    kp_kernel_code *found = KP_NEW(work->arena, kp_kernel_code, work->count);
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++)
        if (work->kernels[i] && kp_equal(work->kernels[i]->file, file))
            wanted[count++] = work->kernels[i];
    kp_str bytes;
    kp_status status = kp_file_map(&bytes, &brief, file, err);
    if (status == KP_OK)
        status = kp_binary_extract(found, work->arena, bytes, wanted, count, err);
    for (size_t i = 0; status == KP_OK && i < work->count; i++)
        if (work->kernels[i] && kp_equal(work->kernels[i]->file, file))
            work->codes[i] = *found++;
    kp_arena_free(&brief);
    return status;
}

static kp_status run_nvdisasm(kp_str *out, kp_arena *arena, const disassembler *tool, kp_str cubin,
                              const char *indexes, kp_error *err)
{
    const char *input = kp_sprintf(arena, "%s/changed.cubin", tool->folder);
    const char *output = kp_sprintf(arena, "%s/changed.sass", tool->folder);
    KP_TRY(kp_file_write_scratch(input, cubin, err));
    const char *argv[] = {indexes, sandbox_inside(arena, tool->box, input),
                          sandbox_inside(arena, tool->box, output), NULL};
    child_spec spec = {.command = command,
                       .argv = argv,
                       .dir = tool->folder,
                       .env = tool->env,
                       .watcher = tool->watcher,
                       .box = tool->box};
    child *process;
    KP_TRY(child_start(&process, arena, &spec, err));
    kp_status status = child_wait(process, TIMEOUT_MS, err);
    if (status == KP_FAILED && child_has_said(process, (const char *[]){"not installed", NULL}))
        return kp_fail(err, KP_NOT_FOUND, "there is no nvdisasm; " NVDISASM_ADVICE);
    KP_TRY(child_is_to_blame(status) ? kp_context(err, status, "nvdisasm") : status);
    return kp_file_read(out, arena, output, LARGEST_LISTING_BYTES, err);
}

/* A start of nvdisasm takes far longer than a kernel does, so it gets all of the cubin's. */
static kp_status list_cubin(side_work *work, kp_str cubin, kp_error *err)
{
    kp_arena brief = {0};
    kp_buf indexes = {.arena = &brief};
    for (size_t i = 0; i < work->count; i++)
        if (work->codes[i].cubin.data == cubin.data)
            kp_buf_printf(&indexes, "%s%zu", indexes.size ? "," : "", work->codes[i].symbol_index);
    kp_str text;
    kp_status status = run_nvdisasm(&text, &brief, work->tool, cubin, kp_buf_text(&indexes), err);
    kp_map sections = status == KP_OK ? kp_sass_read(work->arena, text) : (kp_map){0};
    for (size_t i = 0; i < work->count; i++)
        if (work->codes[i].cubin.data == cubin.data)
            work->listings[i] = kp_map_get(&sections, work->codes[i].symbol);
    kp_arena_free(&brief);
    return status;
}

/* A kernel that the side lacks has no instructions. */
static kp_status list_kernel(side_work *work, size_t index, kp_error *err)
{
    static const kp_sass none;
    const kp_kernel *kernel = work->kernels[index];
    if (!kernel)
        work->listings[index] = &none;
    if (!kernel || !kernel->file || work->listings[index])
        return KP_OK;
    if (!work->codes[index].symbol)
        KP_TRY(extract(work, kernel->file, err));
    if (work->codes[index].symbol)
        KP_TRY(list_cubin(work, work->codes[index].cubin, err));
    if (!work->listings[index] || work->listings[index]->count == 0)
        return kp_fail(err, KP_FAILED, "nvdisasm printed no code for %.200s", kernel->name);
    return KP_OK;
}

static const kp_kernel *with_counts(kp_arena *arena, const kp_kernel *kernel,
                                    const kp_instructions *counts)
{
    if (!kernel)
        return NULL;
    kp_kernel *copy = KP_NEW(arena, kp_kernel, 1);
    *copy = *kernel;
    copy->instructions = counts;
    return copy;
}

static kp_status compare_each(kp_changed_kernel *const *changed, kp_arena *arena,
                              side_work work[KP_SIDES], kp_error *err)
{
    for (size_t i = 0; i < work->count; i++) {
        for (kp_side side = 0; side < KP_SIDES; side++)
            KP_TRY(list_kernel(&work[side], i, err));
        const kp_sass *base = work[KP_BASE].listings[i], *head = work[KP_HEAD].listings[i];
        if (!base || !head)
            continue;
        kp_instructions *counts = KP_NEW(arena, kp_instructions, KP_SIDES);
        kp_kernel_change *change = &changed[i]->change;
        changed[i]->diff = kp_sass_compare(&counts[KP_BASE], &counts[KP_HEAD], arena, base, head);
        change->base = with_counts(arena, change->base, &counts[KP_BASE]);
        change->head = with_counts(arena, change->head, &counts[KP_HEAD]);
    }
    return KP_OK;
}

kp_status disassembly_compare(kp_changed_kernel *const *changed, size_t count, kp_arena *arena,
                              const disassembler sides[KP_SIDES], kp_error *err)
{
    kp_arena scratch = {0};
    side_work work[KP_SIDES];
    for (kp_side side = 0; side < KP_SIDES; side++) {
        work[side] = (side_work){&sides[side],
                                 &scratch,
                                 count,
                                 KP_NEW(&scratch, const kp_kernel *, count + 1),
                                 KP_NEW(&scratch, kp_kernel_code, count + 1),
                                 KP_NEW(&scratch, const kp_sass *, count + 1)};
        for (size_t i = 0; i < count; i++)
            work[side].kernels[i] =
                side == KP_BASE ? changed[i]->change.base : changed[i]->change.head;
    }
    kp_status status = compare_each(changed, arena, work, err);
    kp_arena_free(&scratch);
    return status;
}
