/* ELF files and static archives in memory. What comes out points into their bytes, or the arena. */
#pragma once

#include "core/binaries/scan.h"

typedef struct {
    const char *name;
    kp_str bytes; /* Empty for a section that takes no room in the file. */
    uint64_t address, size, flags;
    uint32_t type, link, info;
} kp_section;

typedef struct {
    kp_str bytes;
    bool is_cubin, is_linked;
    uint32_t flags, abi_version;
    KP_LIST(kp_section) sections; /* By their index. */
} kp_elf;

typedef struct {
    const char *name;
    uint64_t value, size;
    unsigned type, other, section; /* `section` is 0 for one that is not defined here. */
    bool is_local;
} kp_symbol;

bool kp_is_elf(kp_str bytes);
KP_CHECKED kp_status kp_elf_read(kp_elf *out, kp_arena *arena, kp_scan *scan, kp_str bytes);
/* An empty section if there is none. */
kp_section kp_elf_section(const kp_elf *elf, const char *name);
kp_section kp_elf_section_at(const kp_elf *elf, uint64_t index);
/* "" if the table has no whole string there. */
const char *kp_elf_string(kp_str table, uint64_t offset);
/* Of a 64-bit file. One with no name if the table has none there. */
kp_symbol kp_elf_symbol(const kp_elf *elf, const kp_section *table, uint64_t index);
/* What follows the table of sections, which a linker puts last. A packer may add a payload there.
 */
kp_str kp_elf_appended(const kp_elf *elf, kp_str file);

bool kp_is_archive(kp_str bytes);
KP_CHECKED kp_status kp_archive_each(kp_scan *scan, kp_str bytes,
                                     kp_status (*visit)(kp_scan *scan, kp_str member));
