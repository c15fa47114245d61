#include "core/binaries/outline.h"

#include "core/base/crypto.h"
#include "core/binaries/names.h"
#include "core/binaries/x86.h"

#include <elf.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { FREE_WORK_BYTES = 64 << 20, WORK_PER_BYTE = 200, DEEPEST_CONSTANT = 6, POINTER_BYTES = 8 };

typedef struct {
    kp_outline *out;
    const kp_image *image;
    kp_scan *scan;
    kp_status status;          /* The first trouble, after which nothing more is done. */
    KP_LIST(uint64_t) targets; /* The addresses that anything names, in order. */
    bool **is_told;            /* By section and byte: whether some piece's hash has it. */

    /* What is being described. */
    kp_piece *piece;
    kp_buf text;
    bool is_branch;
    int depth;
} describer;

static void give_up(describer *d, const char *why)
{
    if (d->status == KP_OK)
        d->status = kp_fail(d->scan->err, KP_INVALID, "%s", why);
}

static bool can_spend(describer *d, uint64_t bytes)
{
    if (d->status == KP_OK)
        d->status = kp_scan_spend(d->scan, bytes);
    return d->status == KP_OK;
}

static void put_number(describer *d, uint64_t number)
{
    if (can_spend(d, sizeof number))
        kp_buf_append(&d->text, (kp_str){(const char *)&number, sizeof number});
}

static void put_bytes(describer *d, kp_str bytes)
{
    put_number(d, bytes.size);
    if (bytes.size && can_spend(d, bytes.size))
        kp_buf_append(&d->text, bytes);
}

static void put_place(describer *d, const char *name, uint64_t offset)
{
    put_bytes(d, kp_str_of(name));
    put_number(d, offset);
}

static kp_str without_last_zeros(kp_str bytes)
{
    while (bytes.size && !bytes.data[bytes.size - 1])
        bytes.size--;
    return bytes;
}

static bool is_offset_table(const kp_section *section)
{
    return kp_after(section->name, ".got");
}

static bool is_constant(const kp_section *section)
{
    return !(section->flags & SHF_WRITE) || kp_after(section->name, ".data.rel.ro") ||
           is_offset_table(section);
}

/* These follow from the rest, or are described in a way of their own. */
static bool is_derived(const kp_section *section)
{
    static const char *const names[] = {
        ".dynsym",   ".dynstr",       ".dynamic",          ".hash",
        ".gnu.hash", ".gnu.version",  ".gnu.version_r",    ".gnu.version_d",
        ".eh_frame", ".eh_frame_hdr", ".gcc_except_table", ".note.gnu.build-id",
        ".sframe",   ".nv_fatbin",    "__nv_relfatbin",    "__nv_module_id",
        NULL};
    bool lists_kernels = kp_after(section->name, ".nvHR");
    return section->type == SHT_RELA || lists_kernels || kp_word_index(section->name, names) >= 0;
}

static void mark_told(describer *d, const kp_section *section, uint64_t address, uint64_t size)
{
    size = kp_section_bytes(section, address, size).size;
    if (size && can_spend(d, size))
        memset(d->is_told[section - d->image->sections.items] + (address - section->address), true,
               size);
}

static const kp_relocation *relocation_in(const describer *d, uint64_t address, uint64_t size)
{
    const kp_relocation *next = kp_image_relocation(d->image, address);
    return next && next->address - address < size ? next : NULL;
}

static kp_piece *piece_around(const describer *d, uint64_t address)
{
    kp_piece *piece = kp_image_piece(d->image, address);
    return piece && address - piece->address < piece->size ? piece : NULL;
}

static void put_address(describer *d, uint64_t address, size_t access_bytes);

static void put_relocation(describer *d, const kp_section *section, const kp_relocation *relocation)
{
    put_number(d, relocation->type);
    if (relocation->is_own) {
        put_number(d, *relocation->symbol != '\0');
        put_address(d, relocation->target, 0);
        return;
    }
    put_place(d, relocation->symbol, relocation->target);
    /* Which thread-local variable it is stands in the next slot. */
    if (relocation->type == R_X86_64_DTPMOD64)
        put_bytes(d, kp_section_bytes(section, relocation->address + POINTER_BYTES, POINTER_BYTES));
    d->piece->calls_once |=
        kp_equal(relocation->symbol, "pthread_once") || kp_equal(relocation->symbol, "call_once");
}

/* Zeros at its end are left out, since they cannot be told from padding. */
static void put_data(describer *d, const kp_section *section, uint64_t address, uint64_t size)
{
    uint64_t end = kp_least(address + size, section->address + section->size);
    mark_told(d, section, address, size);
    for (const kp_relocation *next;
         d->status == KP_OK && address < end && (next = relocation_in(d, address, end - address));
         address = next->address + POINTER_BYTES) {
        put_bytes(d, kp_section_bytes(section, address, next->address - address));
        put_relocation(d, section, next);
    }
    kp_str rest = address < end ? kp_section_bytes(section, address, end - address) : (kp_str){0};
    rest = without_last_zeros(rest);
    kp_arena brief = {0};
    put_bytes(d, kp_text_normalise(&brief, rest));
    kp_arena_free(&brief);
}

/* The next address that something names, or where a piece starts, or the section's end. */
static uint64_t next_boundary(const describer *d, const kp_section *section, uint64_t address)
{
    size_t passed = kp_count_up_to(d->targets.items, d->targets.count, sizeof address, 0, address);
    uint64_t end = section->address + section->size;
    return passed < d->targets.count ? kp_least(d->targets.items[passed], end) : end;
}

/* Where a jump table's entry leads: each is a distance from the table. 0 if that is not to code. */
static uint64_t jump_target(const describer *d, const kp_section *section, uint64_t table,
                            uint64_t entry)
{
    int32_t distance = (int32_t)kp_uint_at(section->bytes, entry - section->address, 4);
    uint64_t target = table + (uint64_t)(int64_t)distance;
    const kp_piece *piece = kp_image_piece(d->image, target);
    /* The label of a case that cannot happen may be at its function's very end. */
    bool is_code = piece && piece->kind != KP_OBJECT && target - piece->address <= piece->size;
    return is_code && !(section->flags & SHF_WRITE) ? target : 0;
}

/* The size of the string at the address, or 0 if there is more than a string up to the next
 * boundary. A linker makes one string the tail of another, so a boundary before its end is none. */
static uint64_t string_size(describer *d, const kp_section *section, uint64_t address)
{
    kp_str rest = kp_section_bytes(section, address, UINT64_MAX);
    if (!rest.size || section->flags & SHF_WRITE)
        return 0;
    uint64_t length = strnlen(rest.data, rest.size);
    rest.size = next_boundary(d, section, address + length) - address;
    return can_spend(d, rest.size) && without_last_zeros(rest).size == length ? length + 1 : 0;
}

/* Nothing gives the size of an array that has no symbol, and code may name places inside it. So it
 * is taken to go on until something of another kind surely starts. */
static uint64_t array_end(describer *d, const kp_section *section, uint64_t address)
{
    enum { SHORTEST_SURE_STRING = 4 };
    do
        address = next_boundary(d, section, address);
    while (can_spend(d, 1) && address < section->address + section->size &&
           !piece_around(d, address) && !jump_target(d, section, address, address) &&
           string_size(d, section, address) < SHORTEST_SURE_STRING);
    return address;
}

static void put_constant(describer *d, const kp_section *section, uint64_t address,
                         size_t access_bytes)
{
    if (access_bytes || is_offset_table(section)) {
        put_data(d, section, address, access_bytes ? access_bytes : POINTER_BYTES);
        return;
    }
    uint64_t end = next_boundary(d, section, address), at = address;
    for (uint64_t target;
         at + 4 <= end && (target = jump_target(d, section, address, at)) && can_spend(d, 4);
         at += 4) {
        bool is_own_end = target == d->piece->address + d->piece->size;
        put_number(d, is_own_end);
        put_address(d, target - is_own_end, 0);
    }
    mark_told(d, section, address, at - address);
    if (at == address) {
        uint64_t size = string_size(d, section, address);
        end = size ? address + size : array_end(d, section, address);
    }
    put_data(d, section, at, end - at);
}

/* A stub jumps through its slot of the offset table. */
static void put_stub(describer *d, const kp_section *section, uint64_t address)
{
    kp_instruction each;
    for (int i = 0; i < 3 && kp_x86_decode(&each, kp_section_bytes(section, address, 16)); i++) {
        address += each.size;
        if (each.is_branch && each.access_bytes) {
            put_address(d, address + (uint64_t)each.distance, POINTER_BYTES);
            return;
        }
    }
    give_up(d, "it calls libraries in an unfamiliar way");
}

static void put_piece(describer *d, kp_piece *piece, uint64_t address)
{
    put_place(d, piece->key, address - piece->address);
    if (piece != d->piece && can_spend(d, 4 * sizeof(kp_use)))
        *KP_PUSH(d->scan->arena, &piece->uses) =
            (kp_use){d->piece, d->is_branch, address != piece->address};
}

static void put_address(describer *d, uint64_t address, size_t access_bytes)
{
    const kp_section *section = kp_image_section(d->image, address);
    kp_piece *before = kp_image_piece(d->image, address);
    if (++d->depth > DEEPEST_CONSTANT)
        give_up(d, "its constants point to each other");
    else if (!section)
        put_place(d, "the file's header", address);
    else if (address - section->address >= section->size)
        put_place(d, "between sections", 0);
    else if (is_derived(section))
        put_place(d, section->name, 0);
    else if (kp_section_is_stubs(section))
        put_stub(d, section, address);
    else if (!piece_around(d, address) && is_constant(section) && !(section->flags & SHF_EXECINSTR))
        put_constant(d, section, address, access_bytes);
    else if (before && before->section == section)
        put_piece(d, before, address);
    else
        put_place(d, section->name, address - section->address);
    d->depth--;

    /* A copy of a library's variable, such as stderr, is none of this file's. */
    const kp_relocation *filled = relocation_in(d, address, 1);
    d->piece->uses_variable |=
        section && !is_constant(section) && !(filled && filled->type == R_X86_64_COPY);
}

typedef void instruction_visitor(describer *d, kp_str bytes, const kp_instruction *instruction,
                                 uint64_t target);

/* `target` is 0 for an instruction that names no address outside its own piece. */
static void visit_code(describer *d, const kp_piece *piece, instruction_visitor *visit)
{
    kp_str code = kp_section_bytes(piece->section, piece->address, piece->size);
    uint64_t last_named = 0, last_wide = 0;
    kp_instruction each;
    for (size_t at = 0; d->status == KP_OK && at < code.size; at += each.size) {
        if (!kp_x86_decode(&each, (kp_str){code.data + at, code.size - at})) {
            give_up(d, "it has instructions that this version cannot read");
            return;
        }
        uint64_t target = piece->address + at + each.size + (uint64_t)each.distance;
        bool is_named = each.distance_bytes && !each.is_branch && !each.access_bytes;
        last_named = is_named ? target : last_named;
        last_wide = each.wide_immediate ? each.wide_immediate : last_wide;
        uint64_t table = d->image->offset_table;
        /* Such code finds its data by distances from the offset table, which look like numbers. */
        if (last_named && last_wide && (last_named == table || last_named + last_wide == table))
            give_up(d, "it is built for a large code model");
        bool is_within = each.is_branch && !each.access_bytes &&
                         target - piece->address <= code.size &&
                         (target - piece->address < code.size || !piece_around(d, target));
        visit(d, (kp_str){code.data + at, each.size}, &each,
              each.distance_bytes && !is_within ? target : 0);
    }
}

static void note_target(describer *d, kp_str bytes, const kp_instruction *instruction,
                        uint64_t target)
{
    (void)bytes;
    if (target && (!instruction->is_branch || instruction->access_bytes))
        *KP_PUSH(d->scan->arena, &d->targets) = target;
}

static void put_instruction(describer *d, kp_str bytes, const kp_instruction *instruction,
                            uint64_t target)
{
    kp_buf_putc(&d->text, target != 0);
    if (!target) {
        kp_buf_append(&d->text, bytes);
        return;
    }
    size_t after = instruction->distance_at + instruction->distance_bytes;
    put_bytes(d, (kp_str){bytes.data, instruction->distance_at});
    put_bytes(d, (kp_str){bytes.data + after, bytes.size - after});
    /* The C runtime takes the bounds of an empty table, which lie on whatever comes next. */
    if (!instruction->is_branch && kp_ends_with(d->piece->symbol, "register_tm_clones"))
        return;
    d->is_branch = instruction->is_branch;
    put_address(d, target, instruction->access_bytes);
    d->is_branch = false;
}

static int in_order(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void find_targets(describer *d)
{
    const kp_image *image = d->image;
    for (size_t i = 0; i < image->pieces.count; i++) {
        *KP_PUSH(d->scan->arena, &d->targets) = image->pieces.items[i].address;
        if (image->pieces.items[i].kind != KP_OBJECT)
            visit_code(d, &image->pieces.items[i], note_target);
    }
    for (size_t i = 0; i < image->relocations.count; i++)
        if (image->relocations.items[i].is_own)
            *KP_PUSH(d->scan->arena, &d->targets) = image->relocations.items[i].target;
    if (d->targets.count)
        qsort(d->targets.items, d->targets.count, sizeof(uint64_t), in_order);
}

static void start_unnamed(describer *d, const char *words)
{
    d->piece = KP_NEW(d->scan->arena, kp_piece, 1);
    *d->piece = (kp_piece){KP_UNNAMED, words, .key = words};
}

static void finish_piece(describer *d)
{
    d->piece->hash = kp_sha256(d->scan->arena, kp_buf_str(&d->text));
    *KP_PUSH(d->scan->arena, &d->out->pieces) = d->piece;
    kp_buf_consume(&d->text, d->text.size);
}

static void describe_piece(describer *d, kp_piece *piece)
{
    if (is_derived(piece->section))
        return;
    d->piece = piece;
    put_place(d, piece->exported_as ? piece->exported_as : "", piece->kind);
    if (piece->kind == KP_OBJECT) {
        /* The size of a type's name varies with what nvcc puts in it. */
        put_number(d, kp_after(piece->symbol, "_ZTS") ? 0 : piece->size);
        put_data(d, piece->section, piece->address, piece->size);
    } else {
        visit_code(d, piece, put_instruction);
    }
    finish_piece(d);
}

/* The data that no piece's hash has, such as the list of constructors. */
static void describe_remainder(describer *d, size_t index)
{
    const kp_section *section = &d->image->sections.items[index];
    if (section->flags & SHF_EXECINSTR || is_derived(section) || is_offset_table(section))
        return;
    start_unnamed(d, kp_sprintf(d->scan->arena, "data in %s", section->name));
    const bool *is_told = d->is_told[index];
    for (size_t start = 0, end; start < section->bytes.size; start = end + 1) {
        for (end = start; end < section->bytes.size && !is_told[end];)
            end++;
        while (start < end && !(section->flags & SHF_WRITE) && !section->bytes.data[start])
            start++;
        uint64_t address = section->address + start, size = end - start;
        bool is_padding =
            !size || (!relocation_in(d, address, size) &&
                      !without_last_zeros(kp_section_bytes(section, address, size)).size);
        if (!is_padding)
            put_data(d, section, address, size);
    }
    if (d->text.size)
        finish_piece(d);
}

static void describe_loading(describer *d, kp_str file)
{
    const kp_elf *elf = &d->image->elf;
    start_unnamed(d, "what it imports, or how it is loaded");
    for (size_t i = 0; i < d->image->imports.count; i++)
        put_bytes(d, kp_str_of(d->image->imports.items[i]));
    kp_section dynamic = kp_elf_section(elf, ".dynamic");
    kp_str names = kp_elf_section_at(elf, dynamic.link).bytes;
    for (size_t at = 0; d->status == KP_OK && at < dynamic.bytes.size; at += sizeof(Elf64_Dyn)) {
        uint64_t tag = kp_uint_at(dynamic.bytes, at, 8),
                 value = kp_uint_at(dynamic.bytes, at + 8, 8);
        if (tag == DT_NEEDED || tag == DT_SONAME || tag == DT_RPATH || tag == DT_RUNPATH)
            put_place(d, kp_elf_string(names, value), tag);
        else if (tag == DT_FLAGS || tag == DT_FLAGS_1)
            put_number(d, value);
        else if (tag == DT_INIT || tag == DT_FINI)
            put_address(d, value, 0);
    }
    put_address(d, kp_uint_at(file, offsetof(Elf64_Ehdr, e_entry), 8), 0);
    put_bytes(d, kp_elf_appended(elf, file));
    finish_piece(d);
}

kp_status kp_outline_read(kp_outline *out, kp_arena *arena, kp_str file, kp_error *err)
{
    *out = (kp_outline){0};
    kp_scan scan = {.arena = arena,
                    .work_left_bytes = FREE_WORK_BYTES + (uint64_t)WORK_PER_BYTE * file.size,
                    .err = err};
    KP_TRY(kp_image_read(&out->image, &scan, file));
    const kp_image *image = &out->image;
    KP_TRY(kp_device_code_read(&out->device, &scan, &image->elf));
    describer d = {out, image, &scan, .is_told = KP_NEW(arena, bool *, image->sections.count),
                   .text.arena = arena};
    for (size_t i = 0; i < image->sections.count; i++)
        if (!is_derived(&image->sections.items[i]))
            d.is_told[i] = KP_NEW(arena, bool, image->sections.items[i].bytes.size + 1);
    find_targets(&d);
    for (size_t i = 0; d.status == KP_OK && i < image->pieces.count; i++)
        describe_piece(&d, &image->pieces.items[i]);
    for (size_t i = 0; d.status == KP_OK && i < image->sections.count; i++)
        describe_remainder(&d, i);
    describe_loading(&d, file);
    start_unnamed(&d, "GPU code or data outside its kernels");
    put_bytes(&d, kp_str_of(out->device.rest_hash));
    finish_piece(&d);
    return d.status;
}
