#include "core/binaries/fatbin.h"

#include "core/binaries/cubin.h"

#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define FATBIN_MAGIC 0xBA55ED50u

enum { CONTAINER_HEADER_BYTES = 16, ENTRY_HEADER_BYTES = 64, LARGEST_CUBIN_BYTES = 512 << 20 };
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8 };
enum { LZ4_FLAG = 0x2000, ZSTD_FLAG = 0x8000, ARCH_FLAG = 0x100000, FAMILY_FLAG = 0x200000 };

typedef struct {
    uint64_t kind, sm, flags, packed_bytes, unpacked_bytes;
    kp_str header, payload;
} entry;

/* With no visitor, a walk adds the kernels to its scan. */
typedef struct {
    kp_scan *scan;
    size_t *unfamiliar;
    kp_fatbin_visitor *visit;
    void *context;
} walk;

bool kp_is_fatbin(kp_str bytes)
{
    return kp_uint_at(bytes, 0, 4) == FATBIN_MAGIC;
}

/* `out` is empty if the payload is not what its flags say. */
static kp_status unpack(kp_str *out, kp_scan *scan, kp_arena *arena, const entry *from)
{
    *out = from->payload;
    if (!(from->flags & (LZ4_FLAG | ZSTD_FLAG)))
        return KP_OK;
    size_t size = from->unpacked_bytes;
    if (size > LARGEST_CUBIN_BYTES || from->packed_bytes > LARGEST_CUBIN_BYTES)
        return kp_fail(scan->err, KP_TOO_LARGE, "a cubin is over %d MiB",
                       LARGEST_CUBIN_BYTES >> 20);
    KP_TRY(kp_scan_spend(scan, size));
    kp_str packed;
    *out = (kp_str){0};
    if (!kp_slice(&packed, from->payload, 0, from->packed_bytes))
        return KP_OK;
    char *data = kp_arena_alloc(arena, size + 1, 1);
    size_t got = from->flags & ZSTD_FLAG
                     ? ZSTD_decompress(data, size, packed.data, packed.size)
                     : (size_t)LZ4_decompress_safe(packed.data, data, (int)packed.size, (int)size);
    if (got == size)
        *out = (kp_str){data, size};
    return KP_OK;
}

static kp_status scan_entry(kp_scan *scan, kp_arena *arena, const entry *each)
{
    if (each->kind == KIND_PTX || each->kind == KIND_LTO) {
        scan->out->uncompiled++;
        return KP_OK;
    }
    kp_str bytes = {0};
    kp_elf cubin = {0};
    if (each->kind == KIND_CUBIN)
        KP_TRY(unpack(&bytes, scan, arena, each));
    if (kp_is_elf(bytes))
        KP_TRY(kp_elf_read(&cubin, arena, scan, bytes));
    if (!cubin.is_cubin) {
        scan->out->unfamiliar++;
        return KP_OK;
    }
    const char *suffix = each->flags & ARCH_FLAG ? "a" : each->flags & FAMILY_FLAG ? "f" : "";
    return kp_cubin_scan(scan, arena, &cubin,
                         kp_sprintf(arena, "sm_%u%s", (unsigned)each->sm, suffix));
}

static kp_status visit_entry(const walk *w, kp_arena *arena, const entry *each)
{
    enum { OPTIONS_PLACE_AT = 20 };
    kp_fatbin_entry given = {kp_sprintf(arena, "%u %u %u", (unsigned)each->kind, (unsigned)each->sm,
                                        (unsigned)(each->flags & (ARCH_FLAG | FAMILY_FLAG))),
                             .is_ptx = each->kind == KIND_PTX};
    uint64_t place = kp_uint_at(each->header, OPTIONS_PLACE_AT, 4);
    if (place && given.is_ptx)
        kp_slice(&given.options, each->header, kp_uint_at(each->header, place, 4),
                 kp_uint_at(each->header, place + 4, 4));
    KP_TRY(unpack(&given.code, w->scan, arena, each));
    bool is_text = given.code.size && memmem(given.code.data, given.code.size, ".version", 8);
    *w->unfamiliar += !given.code.size || (given.is_ptx && !is_text);
    return w->visit(w->context, arena, given);
}

static kp_status walk_container(const walk *w, kp_str entries)
{
    kp_scan *scan = w->scan;
    for (size_t at = 0; at < entries.size;) {
        uint64_t header_bytes = kp_uint_at(entries, at + 4, 4);
        entry each = {.kind = kp_uint_at(entries, at, 2),
                      .packed_bytes = kp_uint_at(entries, at + 16, 4),
                      .sm = kp_uint_at(entries, at + 28, 4),
                      .flags = kp_uint_at(entries, at + 40, 8),
                      .unpacked_bytes = kp_uint_at(entries, at + 56, 8)};
        if (header_bytes < ENTRY_HEADER_BYTES ||
            !kp_slice(&each.payload, entries, at + header_bytes, kp_uint_at(entries, at + 8, 8)))
            return kp_fail(scan->err, KP_INVALID, "an entry is cut off or damaged");
        each.header = (kp_str){entries.data + at, header_bytes};
        kp_arena arena = {0};
        kp_status status =
            w->visit ? visit_entry(w, &arena, &each) : scan_entry(scan, &arena, &each);
        kp_arena_free(&arena);
        KP_TRY(status);
        at += header_bytes + each.payload.size;
    }
    return KP_OK;
}

static kp_status walk_fatbins(const walk *w, kp_str bytes)
{
    kp_scan *scan = w->scan;
    bool in_unfamiliar = false;
    for (size_t at = 0; at < bytes.size;) {
        if (kp_uint_at(bytes, at, 4) != FATBIN_MAGIC) {
            /* The linker pads with zeros. */
            *w->unfamiliar += bytes.data[at] && !in_unfamiliar;
            in_unfamiliar = in_unfamiliar || bytes.data[at];
            at++;
            continue;
        }
        kp_str entries;
        uint64_t header_bytes = kp_uint_at(bytes, at + 6, 2);
        if (header_bytes < CONTAINER_HEADER_BYTES ||
            !kp_slice(&entries, bytes, at + header_bytes, kp_uint_at(bytes, at + 8, 8)))
            return kp_fail(scan->err, KP_INVALID, "the fatbin at byte %zu is cut off or damaged",
                           at);
        kp_status status = walk_container(w, entries);
        if (status != KP_OK)
            return kp_context(scan->err, status, "the fatbin at byte %zu", at);
        at += header_bytes + entries.size;
        in_unfamiliar = false;
    }
    return KP_OK;
}

kp_status kp_fatbins_scan(kp_scan *scan, kp_str bytes)
{
    return walk_fatbins(&(walk){scan, .unfamiliar = &scan->out->unfamiliar}, bytes);
}

kp_status kp_fatbins_each(kp_scan *scan, kp_str bytes, kp_fatbin_visitor *visit, void *context)
{
    size_t unfamiliar = 0;
    if (walk_fatbins(&(walk){scan, &unfamiliar, visit, context}, bytes) != KP_OK || unfamiliar)
        return kp_fail(scan->err, KP_INVALID, "it has GPU code that this version cannot read");
    return KP_OK;
}

/* Separable compilation leaves its input beside the linked code, which is what runs. */
kp_section kp_fatbins_section(const kp_elf *elf)
{
    kp_section code = kp_elf_section(elf, ".nv_fatbin");
    return code.bytes.size ? code : kp_elf_section(elf, "__nv_relfatbin");
}
