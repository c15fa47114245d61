/* ELF files and static archives in memory. What comes out points into their bytes, or the arena. */
#pragma once

#include "core/binaries/scan.h"

typedef struct {
    const char *name;
    kp_str bytes; /* Empty for a section that takes no room in the file. */
    uint64_t size, flags;
    uint32_t type, link, info;
} kp_section;

typedef struct {
    bool is_cubin, is_linked;
    uint32_t flags, abi_version;
    KP_LIST(kp_section) sections; /* By their index. */
} kp_elf;

bool kp_is_elf(kp_str bytes);
KP_CHECKED kp_status kp_elf_read(kp_elf *out, kp_arena *arena, kp_scan *scan, kp_str bytes);
/* An empty section if there is none. */
kp_section kp_elf_section(const kp_elf *elf, const char *name);
kp_section kp_elf_section_at(const kp_elf *elf, uint64_t index);
/* "" if the table has no whole string there. */
const char *kp_elf_string(kp_str table, uint64_t offset);

bool kp_is_archive(kp_str bytes);
KP_CHECKED kp_status kp_archive_each(kp_scan *scan, kp_str bytes,
                                     kp_status (*visit)(kp_scan *scan, kp_str member));
