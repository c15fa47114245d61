#include "core/binaries/binary.h"

#include "core/binaries/cubin.h"
#include "core/binaries/fatbin.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { FREE_WORK_BYTES = 256 << 20, WORK_PER_BYTE = 200, MOST_HELD_BYTES = 512 << 20 };

static kp_status scan_sections(kp_scan *scan, kp_arena *arena, kp_str bytes)
{
    kp_elf elf;
    KP_TRY(kp_elf_read(&elf, arena, scan, bytes));
    if (elf.is_cubin)
        return kp_cubin_scan(scan, arena, &elf, NULL);
    kp_section code = kp_fatbins_section(&elf);
    kp_status status = kp_fatbins_scan(scan, code.bytes);
    return status == KP_OK ? KP_OK : kp_context(scan->err, status, "%s", code.name);
}

/* An archive also holds its index, and whatever else was put there. */
static kp_status scan_member(kp_scan *scan, kp_str bytes)
{
    if (kp_is_fatbin(bytes))
        return kp_fatbins_scan(scan, bytes);
    kp_arena arena = {0};
    kp_status status = kp_is_elf(bytes) ? scan_sections(scan, &arena, bytes) : KP_OK;
    kp_arena_free(&arena);
    return status;
}

static int by_name(const void *left, const void *right)
{
    const kp_kernel *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    order = order ? order : strverscmp(a->arch, b->arch);
    return order ? order : strcmp(a->symbol, b->symbol);
}

/* In CuPy's cache, a cubin follows its SHA-1. */
static kp_str without_checksum(kp_str bytes)
{
    enum { DIGITS = 40 };
    kp_str rest;
    return kp_slice(&rest, bytes, DIGITS, bytes.size - DIGITS) && kp_is_elf(rest) &&
                   isxdigit((unsigned char)*bytes.data)
               ? rest
               : bytes;
}

bool kp_is_binary(kp_str start)
{
    return kp_is_elf(without_checksum(start)) || kp_is_archive(start) || kp_is_fatbin(start);
}

static kp_status scan_binary(kp_binary *out, kp_arena *arena, kp_str binary, const kp_map *wanted,
                             kp_error *err)
{
    *out = (kp_binary){0};
    binary = without_checksum(binary);
    if (!kp_is_binary(binary))
        return kp_fail(err, KP_INVALID, "it is not an ELF file, a static archive or a fatbin");
    kp_scan scan = {.out = out,
                    .arena = arena,
                    .work_left_bytes = FREE_WORK_BYTES + (uint64_t)WORK_PER_BYTE * binary.size,
                    .most_held_bytes = arena->total_bytes + MOST_HELD_BYTES,
                    .wanted = wanted,
                    .err = err};
    kp_status status = kp_is_archive(binary) ? kp_archive_each(&scan, binary, scan_member)
                                             : scan_member(&scan, binary);
    kp_arena_free(&scan.scratch);
    return status;
}

kp_status kp_binary_extract(kp_kernel_code *out, kp_arena *arena, kp_str binary,
                            const kp_kernel *const *kernels, size_t count, kp_error *err)
{
    kp_binary unused;
    kp_map wanted = {0};
    for (size_t i = 0; i < count; i++) {
        out[i] = (kp_kernel_code){0};
        kp_map_put(&wanted, arena, kp_kernel_identity(arena, kernels[i]), &out[i]);
    }
    KP_TRY(scan_binary(&unused, arena, binary, &wanted, err));
    for (size_t i = 0; i < count; i++) /* One may have been asked for twice. */
        out[i] = *(kp_kernel_code *)kp_map_get(&wanted, kp_kernel_identity(arena, kernels[i]));
    return KP_OK;
}

kp_status kp_binary_read(kp_binary *out, kp_arena *arena, kp_str binary, kp_error *err)
{
    kp_status status = scan_binary(out, arena, binary, NULL, err);
    if (status != KP_OK)
        *out = (kp_binary){0};
    if (out->kernels.count)
        qsort(out->kernels.items, out->kernels.count, sizeof(kp_kernel), by_name);
    return status;
}
