#include "core/binaries/essence.h"

#include "core/base/crypto.h"
#include "core/binaries/elf_file.h"

#include <inttypes.h>

static bool is_incidental(const char *section)
{
    static const char *const names[] = {".symtab", ".strtab", ".gnu_debuglink",
                                        ".note.gnu.build-id", NULL};
    return kp_word_index(section, names) >= 0 || kp_after(section, ".debug_");
}

/* A packer may append its payload after the table of sections, which a linker puts last. */
static kp_str appended_bytes(kp_str file, const kp_elf *elf)
{
    enum { TABLE_OFFSET_AT = 0x28, ENTRY_BYTES = 64 };
    uint64_t end = kp_uint_at(file, TABLE_OFFSET_AT, 8) + ENTRY_BYTES * elf->sections.count;
    kp_str rest;
    return kp_slice(&rest, file, end, file.size - end) ? rest : file;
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
    kp_buf hashes = {.arena = &scratch};
    for (size_t i = 0; has_sections && i < elf.sections.count; i++) {
        const kp_section *section = &elf.sections.items[i];
        has_sections = kp_scan_spend(&scan, section->bytes.size) == KP_OK;
        if (!is_incidental(section->name))
            kp_buf_printf(&hashes, "%" PRIu64 " %s\n", section->size,
                          kp_sha256(&scratch, section->bytes));
    }
    if (has_sections)
        kp_buf_puts(&hashes, kp_sha256(&scratch, appended_bytes(file, &elf)));
    const char *hash = kp_sha256(arena, has_sections ? kp_buf_str(&hashes) : file);
    kp_arena_free(&scratch);
    return hash;
}
