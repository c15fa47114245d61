#include "core/binaries/image.h"

#include "core/binaries/names.h"
#include "core/binaries/x86.h"

#include <elf.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { PACKED_RELOCATIONS = 19 };

/* How many items of a list have an address that is at most `limit`. */
#define COUNT_UP_TO(list, type, limit) \
    kp_count_up_to((list).items, (list).count, sizeof(type), offsetof(type, address), (limit))

const kp_section *kp_image_section(const kp_image *image, uint64_t address)
{
    size_t count = COUNT_UP_TO(image->sections, kp_section, address);
    return count ? &image->sections.items[count - 1] : NULL;
}

kp_piece *kp_image_piece(const kp_image *image, uint64_t address)
{
    size_t count = COUNT_UP_TO(image->pieces, kp_piece, address);
    return count ? &image->pieces.items[count - 1] : NULL;
}

const kp_relocation *kp_image_relocation(const kp_image *image, uint64_t address)
{
    size_t before = address ? COUNT_UP_TO(image->relocations, kp_relocation, address - 1) : 0;
    return before < image->relocations.count ? &image->relocations.items[before] : NULL;
}

kp_str kp_section_bytes(const kp_section *section, uint64_t address, uint64_t size)
{
    uint64_t offset = address - section->address, left = section->bytes.size - offset;
    kp_str bytes;
    kp_slice(&bytes, section->bytes, offset, size < left ? size : left);
    return bytes;
}

bool kp_section_is_stubs(const kp_section *section)
{
    return kp_after(section->name, ".plt") || kp_equal(section->name, ".iplt");
}

static int order_of(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int relocations_in_order(const void *a, const void *b)
{
    return order_of(((const kp_relocation *)a)->address, ((const kp_relocation *)b)->address);
}

static int pieces_in_order(const void *first, const void *second)
{
    const kp_piece *a = first, *b = second;
    return a->address != b->address ? order_of(a->address, b->address) : strcmp(a->key, b->key);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static kp_status list_sections(kp_image *image, kp_scan *scan)
{
    uint64_t end = 0;
    for (size_t i = 0; i < image->elf.sections.count; i++) {
        const kp_section *section = &image->elf.sections.items[i];
        bool takes_no_room = section->flags & SHF_TLS && section->type == SHT_NOBITS;
        if (!(section->flags & SHF_ALLOC) || !section->size || takes_no_room)
            continue;
        bool has_its_bytes = section->bytes.size == section->size ||
                             (section->type == SHT_NOBITS && section->flags & SHF_WRITE);
        if (section->address < end || (section->address | section->size) >> 48 || !has_its_bytes)
            return kp_fail(scan->err, KP_INVALID, "its sections are out of order");
        if (section->type == SHT_REL || section->type == PACKED_RELOCATIONS)
            return kp_fail(scan->err, KP_INVALID, "its relocations are packed");
        KP_TRY(kp_scan_spend(scan, 16 * section->bytes.size));
        end = section->address + section->size;
        *KP_PUSH(scan->arena, &image->sections) = *section;
    }
    return KP_OK;
}

static kp_status list_relocations(kp_image *image, kp_scan *scan, const kp_section *table)
{
    kp_section symbols = kp_elf_section_at(&image->elf, table->link);
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= table->bytes.size; at += sizeof(Elf64_Rela)) {
        Elf64_Rela entry;
        memcpy(&entry, table->bytes.data + at, sizeof entry);
        kp_symbol symbol = kp_elf_symbol(&image->elf, &symbols, ELF64_R_SYM(entry.r_info));
        uint64_t type = ELF64_R_TYPE(entry.r_info);
        if (type == R_X86_64_NONE)
            continue;
        const kp_section *place = kp_image_section(image, entry.r_offset);
        if (!place || !(place->flags & SHF_WRITE))
            return kp_fail(scan->err, KP_INVALID, "the loader rewrites its code");
        bool is_relative = type == R_X86_64_RELATIVE || type == R_X86_64_IRELATIVE;
        bool is_defined = symbol.section && symbol.type != STT_TLS && type != R_X86_64_COPY;
        *KP_PUSH(scan->arena, &image->relocations) = (kp_relocation){
            entry.r_offset, type, symbol.name,
            (uint64_t)entry.r_addend + (is_defined ? symbol.value : 0), is_relative || is_defined};
    }
    return KP_OK;
}

/* Gives a piece for each symbol of a function or an object, in order, and notes the other ones. */
static kp_status list_symbols(kp_image *image, kp_scan *scan, const kp_section *table)
{
    kp_arena *arena = scan->arena;
    kp_strings thread_locals = {0};
    const char *file = "";
    for (size_t i = 1; i < table->bytes.size / sizeof(Elf64_Sym); i++) {
        kp_symbol symbol = kp_elf_symbol(&image->elf, table, i);
        KP_TRY(kp_scan_spend(scan, 16 * (strlen(symbol.name) + strlen(file))));
        const char *name = kp_host_symbol_normalise(arena, symbol.name);
        const kp_section *section = kp_image_section(image, symbol.value);
        bool is_function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
        bool is_placed = section && symbol.value - section->address < section->size &&
                         symbol.section != SHN_ABS && !kp_section_is_stubs(section);
        if (symbol.type == STT_FILE)
            file = name;
        else if (kp_equal(name, "_GLOBAL_OFFSET_TABLE_"))
            image->offset_table = symbol.value;
        else if (!symbol.section)
            *KP_PUSH(arena, &image->imports) = symbol.name;
        else if (symbol.type == STT_TLS)
            *KP_PUSH(arena, &thread_locals) =
                kp_sprintf(arena, "%s %" PRIu64 " %" PRIu64, name, symbol.value, symbol.size);
        else if (is_placed && (is_function || (symbol.type == STT_OBJECT && symbol.size)))
            *KP_PUSH(arena, &image->pieces) =
                (kp_piece){is_function && section->flags & SHF_EXECINSTR ? KP_FUNCTION : KP_OBJECT,
                           name,
                           kp_sprintf(arena, "%s %s", name, symbol.is_local ? file : ""),
                           symbol.value,
                           kp_least(symbol.size, section->address + section->size - symbol.value),
                           section,
                           .is_resolver = symbol.type == STT_GNU_IFUNC};
    }
    for (size_t i = 0; i < thread_locals.count; i++)
        *KP_PUSH(arena, &image->imports) = thread_locals.items[i];
    if (image->imports.count)
        qsort(image->imports.items, image->imports.count, sizeof(const char *), by_text);
    if (image->pieces.count == 0)
        return kp_fail(scan->err, KP_INVALID, "it is stripped");
    qsort(image->pieces.items, image->pieces.count, sizeof(kp_piece), pieces_in_order);
    return KP_OK;
}

/* How much of a range of code is left without the padding at its end. */
static uint64_t unpadded_size(const kp_section *section, uint64_t start, uint64_t end)
{
    kp_str code = kp_section_bytes(section, start, end - start);
    size_t size = 0;
    kp_instruction each;
    for (size_t at = 0; at < code.size; at += each.size) {
        if (!kp_x86_decode(&each, (kp_str){code.data + at, code.size - at}))
            return code.data[at] || at + 1 < code.size ? code.size : size;
        size = each.is_padding ? size : at + each.size;
    }
    return size;
}

static void add_unnamed_code(kp_image *image, kp_arena *arena, const kp_section *section,
                             uint64_t start, uint64_t end)
{
    bool is_code = section->flags & SHF_EXECINSTR && !kp_section_is_stubs(section);
    uint64_t size = is_code ? unpadded_size(section, start, end) : 0;
    if (size)
        *KP_PUSH(arena, &image->pieces) = (kp_piece){
            KP_UNNAMED, "code that has no symbol", section->name, start, size, .section = section};
}

/* Joins the symbols that overlap, sizes the functions that have no size, and fills the gaps. */
static void tile(kp_image *image, kp_arena *arena)
{
    const kp_piece *next = image->pieces.items, *last = next + image->pieces.count;
    memset(&image->pieces, 0, sizeof image->pieces);
    for (size_t i = 0; i < image->sections.count; i++) {
        const kp_section *section = &image->sections.items[i];
        uint64_t done = section->address, end = section->address + section->size;
        while (next < last && next->section == section) {
            add_unnamed_code(image, arena, section, done, next->address);
            kp_piece piece = *next;
            for (; next < last && next->address - piece.address < piece.size + !piece.size;
                 next++) {
                if (next->address + next->size > piece.address + piece.size)
                    piece.size = next->address + next->size - piece.address;
                piece.is_resolver |= next->is_resolver;
            }
            if (!piece.size)
                piece.size = unpadded_size(section, piece.address,
                                           next < last ? kp_least(next->address, end) : end);
            *KP_PUSH(arena, &image->pieces) = piece;
            done = piece.address + piece.size;
        }
        add_unnamed_code(image, arena, section, done, end);
    }
}

/* Pairing the wrong namesakes of two builds only makes more of them look changed. */
static void number_namesakes(kp_image *image, kp_arena *arena)
{
    kp_map counts = {0};
    for (size_t i = 0; i < image->pieces.count; i++) {
        kp_piece *piece = &image->pieces.items[i];
        size_t *count = kp_map_get(&counts, piece->key);
        if (count)
            piece->key = kp_sprintf(arena, "%s\n%zu", piece->key, ++*count);
        else
            kp_map_put(&counts, arena, piece->key, KP_NEW(arena, size_t, 1));
    }
}

static kp_status note_exports(kp_image *image, kp_scan *scan)
{
    kp_section table = kp_elf_section(&image->elf, ".dynsym");
    for (size_t i = 1; i < table.bytes.size / sizeof(Elf64_Sym); i++) {
        kp_symbol symbol = kp_elf_symbol(&image->elf, &table, i);
        kp_piece *piece = kp_image_piece(image, symbol.value);
        if (!symbol.section || symbol.type == STT_TLS || !piece ||
            symbol.value - piece->address >= piece->size)
            continue;
        const char *others = piece->exported_as ? piece->exported_as : "";
        KP_TRY(kp_scan_spend(scan, 16 * (strlen(symbol.name) + strlen(others))));
        piece->exported_as = kp_sprintf(scan->arena, "%s %s+%" PRIu64, others,
                                        kp_host_symbol_normalise(scan->arena, symbol.name),
                                        symbol.value - piece->address);
    }
    return KP_OK;
}

kp_status kp_image_read(kp_image *out, kp_scan *scan, kp_str file)
{
    *out = (kp_image){0};
    bool is_x86_64 = kp_is_elf(file) && kp_uint_at(file, EI_CLASS, 1) == ELFCLASS64 &&
                     kp_uint_at(file, offsetof(Elf64_Ehdr, e_machine), 2) == EM_X86_64;
    if (!is_x86_64)
        return kp_fail(scan->err, KP_INVALID, "it is no program or library for x86-64");
    /* In any other, nothing tells an address from a number. */
    if (kp_uint_at(file, offsetof(Elf64_Ehdr, e_type), 2) != ET_DYN)
        return kp_fail(scan->err, KP_INVALID, "it is not position-independent");
    KP_TRY(kp_elf_read(&out->elf, scan->arena, scan, file));
    KP_TRY(list_sections(out, scan));
    for (size_t i = 0; i < out->sections.count; i++)
        if (out->sections.items[i].type == SHT_RELA)
            KP_TRY(list_relocations(out, scan, &out->sections.items[i]));
    if (out->relocations.count)
        qsort(out->relocations.items, out->relocations.count, sizeof(kp_relocation),
              relocations_in_order);
    kp_section symbols = kp_elf_section(&out->elf, ".symtab");
    KP_TRY(list_symbols(out, scan, &symbols));
    tile(out, scan->arena);
    number_namesakes(out, scan->arena);
    return note_exports(out, scan);
}
