#include "core/binaries/elf_file.h"

#include <ar.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SECTIONS = 1 << 20 };

static bool starts_with(kp_str bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

bool kp_is_elf(kp_str bytes)
{
    return starts_with(bytes, ELFMAG);
}

bool kp_is_archive(kp_str bytes)
{
    return starts_with(bytes, ARMAG);
}

/* Not elf_strptr, which would inflate a compressed table of any size. */
const char *kp_elf_string(kp_str table, uint64_t offset)
{
    return offset < table.size && !table.data[table.size - 1] ? table.data + offset : "";
}

/* Cubins give their own types to sections that take no room, such as shared memory. */
static bool read_section(kp_section *out, Elf *elf, size_t index, kp_str bytes, kp_str names)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(elf, index), &header))
        return false;
    *out = (kp_section){kp_elf_string(names, header.sh_name),
                        .address = header.sh_addr,
                        .size = header.sh_size,
                        .flags = header.sh_flags,
                        .type = header.sh_type,
                        .link = header.sh_link,
                        .info = header.sh_info};
    return header.sh_type == SHT_NOBITS ||
           kp_slice(&out->bytes, bytes, header.sh_offset, header.sh_size) ||
           header.sh_type >= SHT_LOPROC;
}

static bool read_sections(kp_elf *out, kp_arena *arena, Elf *elf, kp_str bytes)
{
    GElf_Ehdr header;
    size_t count, names_index;
    kp_section names;
    if (!gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &count) != 0 || count > MOST_SECTIONS ||
        elf_getshdrstrndx(elf, &names_index) != 0 ||
        !read_section(&names, elf, names_index, bytes, (kp_str){0}) || !count)
        return false;
    *out = (kp_elf){.bytes = bytes,
                    .is_cubin = header.e_machine == EM_CUDA,
                    .is_linked = header.e_type != ET_REL,
                    .flags = header.e_flags,
                    .abi_version = header.e_ident[EI_ABIVERSION]};
    for (size_t i = 0; i < count; i++)
        if (!read_section(KP_PUSH(arena, &out->sections), elf, i, bytes, names.bytes))
            return false;
    return true;
}

kp_status kp_elf_read(kp_elf *out, kp_arena *arena, kp_scan *scan, kp_str bytes)
{
    /* libelf reads headers in place, and an archive's members are not aligned for that. */
    if ((uintptr_t)bytes.data % sizeof(uint64_t))
        bytes.data = memcpy(kp_arena_alloc(arena, bytes.size, 1), bytes.data, bytes.size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)bytes.data, bytes.size);
    bool whole = elf && read_sections(out, arena, elf, bytes);
    elf_end(elf);
    return whole ? KP_OK
                 : kp_fail(scan->err, KP_INVALID, "its ELF sections are cut off or damaged");
}

kp_section kp_elf_section_at(const kp_elf *elf, uint64_t index)
{
    return index < elf->sections.count ? elf->sections.items[index] : (kp_section){.name = ""};
}

kp_section kp_elf_section(const kp_elf *elf, const char *name)
{
    size_t index = 0;
    while (index < elf->sections.count && !kp_equal(elf->sections.items[index].name, name))
        index++;
    return kp_elf_section_at(elf, index);
}

kp_symbol kp_elf_symbol(const kp_elf *elf, const kp_section *table, uint64_t index)
{
    Elf64_Sym entry;
    if (index >= table->bytes.size / sizeof entry)
        return (kp_symbol){.name = ""};
    memcpy(&entry, table->bytes.data + index * sizeof entry, sizeof entry);
    return (kp_symbol){kp_elf_string(kp_elf_section_at(elf, table->link).bytes, entry.st_name),
                       entry.st_value,
                       entry.st_size,
                       ELF64_ST_TYPE(entry.st_info),
                       entry.st_other,
                       entry.st_shndx,
                       ELF64_ST_BIND(entry.st_info) == STB_LOCAL};
}

kp_str kp_elf_appended(const kp_elf *elf, kp_str file)
{
    enum { TABLE_OFFSET_AT = 0x28, ENTRY_BYTES = 64 };
    uint64_t end = kp_uint_at(file, TABLE_OFFSET_AT, 8) + ENTRY_BYTES * elf->sections.count;
    kp_str rest;
    return kp_slice(&rest, file, end, file.size - end) ? rest : file;
}

static bool read_member(kp_str *out, kp_str archive, size_t at)
{
    struct ar_hdr header;
    if (archive.size - at < sizeof header)
        return false;
    memcpy(&header, archive.data + at, sizeof header);
    if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
        return false;
    char size[sizeof header.ar_size + 1] = {0};
    memcpy(size, header.ar_size, sizeof header.ar_size);
    return kp_slice(out, archive, at + sizeof header, strtoull(size, NULL, 10));
}

/* libelf takes an archive that is cut off for a shorter one, so the members are walked here. */
kp_status kp_archive_each(kp_scan *scan, kp_str bytes,
                          kp_status (*visit)(kp_scan *scan, kp_str member))
{
    for (size_t at = SARMAG; at < bytes.size;) {
        kp_str member;
        if (!read_member(&member, bytes, at))
            return kp_fail(scan->err, KP_INVALID, "the member at byte %zu is cut off or damaged",
                           at);
        kp_status status = visit(scan, member);
        if (status != KP_OK)
            return kp_context(scan->err, status, "the member at byte %zu", at);
        at += sizeof(struct ar_hdr) + member.size + member.size % 2;
    }
    return KP_OK;
}
