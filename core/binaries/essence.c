#include "core/binaries/essence.h"

#include "core/base/crypto.h"
#include "core/binaries/fatbin.h"
#include "core/binaries/outline.h"

#include <inttypes.h>

static bool is_incidental(const char *section)
{
    static const char *const names[] = {".symtab", ".strtab", ".gnu_debuglink",
                                        ".note.gnu.build-id", NULL};
    return kp_word_index(section, names) >= 0 || kp_after(section, ".debug_");
}

/* nvcc names what is local to a file after the file's path, and at times after its own process id.
 * Those names are among the host's strings, and in GPU code that may be compressed, which then
 * shifts the sections after it. An outline sees through that. Each piece must still have the same
 * place in its page, since alignment bears on speed. NULL if the file has no outline. */
static const char *hash_of_outline(kp_arena *arena, kp_arena *scratch, kp_str file)
{
    enum { PAGE_BYTES = 4096 };
    kp_outline outline;
    kp_error unread;
    if (kp_outline_read(&outline, scratch, file, &unread) != KP_OK)
        return NULL;
    kp_buf text = {.arena = scratch};
    for (size_t i = 0; i < outline.pieces.count; i++) {
        const kp_piece *piece = outline.pieces.items[i];
        kp_buf_printf(&text, "%" PRIu64 " %s %s\n", piece->address % PAGE_BYTES, piece->key,
                      piece->hash);
    }
    const kp_strings *kernels = &outline.device.kernels;
    for (size_t i = 0; i < kernels->count; i++)
        kp_buf_printf(&text, "%s %s\n", kernels->items[i],
                      kp_device_code_hash(&outline.device, kernels->items[i]));
    kp_buf_puts(&text,
                kp_sha256(scratch, kp_elf_section(&outline.image.elf, ".gcc_except_table").bytes));
    return kp_sha256(arena, kp_buf_str(&text));
}

const char *kp_essence_hash(kp_arena *arena, kp_str file)
{
    kp_arena scratch = {0};
    kp_error unread;
    /* Sections can overlap, so the work is bounded. */
    kp_scan scan = {.arena = &scratch,
                    .work_left_bytes = 2 * (uint64_t)file.size,
                    .most_held_bytes = SIZE_MAX,
                    .err = &unread};
    kp_elf elf;
    bool has_sections = kp_is_elf(file) && kp_elf_read(&elf, &scratch, &scan, file) == KP_OK &&
                        elf.is_linked && !elf.is_cubin;
    bool has_gpu_code = has_sections && kp_fatbins_section(&elf).bytes.size;
    const char *hash = has_gpu_code ? hash_of_outline(arena, &scratch, file) : NULL;
    kp_buf hashes = {.arena = &scratch};
    for (size_t i = 0; !hash && has_sections && i < elf.sections.count; i++) {
        const kp_section *section = &elf.sections.items[i];
        has_sections = kp_scan_spend(&scan, section->bytes.size) == KP_OK;
        if (!is_incidental(section->name))
            kp_buf_printf(&hashes, "%" PRIu64 " %s\n", section->size,
                          kp_sha256(&scratch, section->bytes));
    }
    if (has_sections)
        kp_buf_puts(&hashes, kp_sha256(&scratch, kp_elf_appended(&elf, file)));
    if (!hash)
        hash = kp_sha256(arena, has_sections ? kp_buf_str(&hashes) : file);
    kp_arena_free(&scratch);
    return hash;
}
