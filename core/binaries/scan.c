#include "core/binaries/scan.h"

#include "core/binaries/names.h"

#include <string.h>

kp_status kp_scan_spend(kp_scan *scan, uint64_t bytes)
{
    if (bytes > scan->work_left_bytes)
        return kp_fail(scan->err, KP_TOO_LARGE, "it unpacks to too much for a file of its size");
    scan->work_left_bytes -= bytes;
    return KP_OK;
}

/* Every file that uses a template has a copy of it, and most copies are alike. Those that are not
 * are numbered in the order of linking. */
static void keep_unless_repeated(kp_scan *scan, kp_arena *brief, kp_kernel kernel)
{
    const char *identity = kp_sprintf(brief, "%s %s", kernel.arch, kernel.symbol);
    const char *exact = kp_sprintf(brief, "%s %s", kernel.hash, identity);
    if (kp_map_get(&scan->seen, exact))
        return;
    size_t *copies = kp_map_get(&scan->seen, identity);
    if (!copies)
        copies = KP_NEW(&scan->scratch, size_t, 1);
    exact = kp_strdup(&scan->scratch, exact);
    kp_map_put(&scan->seen, &scan->scratch, exact, copies);
    kp_map_put(&scan->seen, &scan->scratch, exact + strlen(kernel.hash) + 1, copies);

    const char *number = ++*copies > 1 ? kp_sprintf(brief, " #%zu", *copies) : "";
    kernel.name = kp_sprintf(scan->arena, "%s%s", kp_demangle(brief, kernel.symbol), number);
    kernel.symbol = kp_sprintf(scan->arena, "%s%s", kernel.symbol, number);
    kernel.arch = kp_strdup(scan->arena, kernel.arch);
    kernel.hash = kp_strdup(scan->arena, kernel.hash);
    *KP_PUSH(scan->arena, &scan->out->kernels) = kernel;
}

kp_status kp_scan_add(kp_scan *scan, kp_kernel kernel, kp_scanned_cubin *cubin, size_t symbol_index)
{
    kp_arena brief = {0};
    const char *spelled = kernel.symbol;
    kernel.symbol = kp_symbol_normalise(&brief, spelled);
    kp_kernel_code *code =
        scan->wanted ? kp_map_get(scan->wanted, kp_kernel_identity(&brief, &kernel)) : NULL;
    if (code && !code->symbol) {
        if (!cubin->lasts)
            cubin->bytes.data = kp_str_copy(scan->arena, cubin->bytes);
        cubin->lasts = true;
        *code = (kp_kernel_code){cubin->bytes, kp_strdup(scan->arena, spelled), symbol_index};
    }
    if (!scan->wanted)
        keep_unless_repeated(scan, &brief, kernel);
    kp_arena_free(&brief);
    if (scan->arena->total_bytes + scan->scratch.total_bytes > scan->most_held_bytes)
        return kp_fail(scan->err, KP_TOO_LARGE, "it has too many kernels to hold");
    return KP_OK;
}

bool kp_slice(kp_str *out, kp_str bytes, uint64_t offset, uint64_t size)
{
    bool inside = bytes.data && offset <= bytes.size && size <= bytes.size - offset;
    *out = inside ? (kp_str){bytes.data + offset, size} : (kp_str){0};
    return inside;
}

uint64_t kp_uint_at(kp_str bytes, uint64_t offset, size_t size)
{
    uint64_t number = 0;
    if (kp_slice(&bytes, bytes, offset, size))
        while (size--)
            number = number << 8 | (unsigned char)bytes.data[size];
    return number;
}

size_t kp_count_up_to(const void *items, size_t count, size_t item_bytes, size_t key_offset,
                      uint64_t limit)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint64_t key;
        memcpy(&key, (const char *)items + middle * item_bytes + key_offset, sizeof key);
        if (key <= limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
