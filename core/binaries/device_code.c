#include "core/binaries/device_code.h"

#include "core/base/crypto.h"
#include "core/binaries/cubin.h"
#include "core/binaries/fatbin.h"
#include "core/binaries/names.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    kp_device_code *out;
    kp_scan *scan;
    kp_arena *brief; /* For one cubin, or one module of PTX. */
} hasher;

static const char *extended(kp_arena *arena, const char *hash, kp_str bytes)
{
    kp_arena brief = {0};
    hash = kp_sha256(arena, kp_str_of(kp_sprintf(&brief, "%s %s", hash, kp_sha256(&brief, bytes))));
    kp_arena_free(&brief);
    return hash;
}

/* Adds the bytes to a kernel's hash, or with no kernel, to that of the rest. */
static kp_status add(hasher *h, const char *kernel, kp_str bytes)
{
    enum { COST_OF_A_HASH_BYTES = 256 };
    kp_device_code *out = h->out;
    kp_arena *arena = h->scan->arena;
    KP_TRY(
        kp_scan_spend(h->scan, COST_OF_A_HASH_BYTES + bytes.size + (kernel ? strlen(kernel) : 0)));
    if (!kernel) {
        out->rest_hash = extended(arena, out->rest_hash, bytes);
        return KP_OK;
    }
    const char **hash = kp_map_get(&out->hashes, kernel);
    if (!hash) {
        kernel = *KP_PUSH(arena, &out->kernels) = kp_strdup(arena, kernel);
        hash = KP_NEW(arena, const char *, 1);
        *hash = "";
        kp_map_put(&out->hashes, arena, kernel, hash);
    }
    *hash = extended(arena, *hash, bytes);
    return KP_OK;
}

static void look_for_launches(hasher *h, const char *text)
{
    h->out->kernels_launch_kernels |= strstr(text, "LaunchDevice") || strstr(text, "GraphLaunch");
}

typedef struct {
    hasher *hasher;
    kp_elf elf;
    kp_section symbols;
    kp_map kernels; /* From their symbols as they are, to those normalised. */
} cubin;

/* A kernel's sections are named after it, as in .nv.shared.KERNEL. NULL for any other. */
static const char *owner_of(const cubin *c, uint64_t section)
{
    const char *last_dot = strrchr(kp_elf_section_at(&c->elf, section).name, '.');
    return last_dot ? kp_map_get(&c->kernels, last_dot + 1) : NULL;
}

static kp_status add_fact(cubin *c, const char *kernel, const char *name, uint64_t a, uint64_t b)
{
    kp_arena brief = {0};
    const char *fact = kp_sprintf(&brief, "%s %" PRIu64 " %" PRIu64,
                                  kp_text_normalise(&brief, kp_str_of(name)).data, a, b);
    kp_status status = add(c->hasher, kernel, kp_str_of(fact));
    kp_arena_free(&brief);
    return status;
}

/* Some attributes start with the index of a symbol, which any new symbol may shift. */
static kp_status add_attributes(cubin *c, const char *kernel, const kp_section *section)
{
    enum { PARAMETER_BANK = 0x0a, EXTERNAL_FUNCTIONS = 0x0f };
    bool are_of_symbols = kp_equal(section->name, ".nv.info");
    kp_str rest = section->bytes;
    for (kp_attribute each; kp_attribute_next(&each, &rest);) {
        const char *owner = kernel;
        if (each.kind == EXTERNAL_FUNCTIONS)
            continue; /* Its relocations name them. */
        if (each.value.size == 8 && (are_of_symbols || each.kind == PARAMETER_BANK)) {
            uint64_t index = kp_uint_at(each.value, 0, 4);
            owner = owner_of(c, kp_elf_symbol(&c->elf, &c->symbols, index).section);
            each.value = (kp_str){each.value.data + 4, 4};
        }
        KP_TRY(add_fact(c, owner, "attribute", each.kind, 0));
        KP_TRY(add(c->hasher, owner, each.value));
    }
    return KP_OK;
}

static kp_status add_relocations(cubin *c, const char *kernel, const kp_section *section)
{
    size_t size = section->type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; at + size <= section->bytes.size; at += size) {
        Elf64_Rela entry = {0};
        memcpy(&entry, section->bytes.data + at, size);
        kp_symbol symbol = kp_elf_symbol(&c->elf, &c->symbols, ELF64_R_SYM(entry.r_info));
        KP_TRY(add_fact(c, kernel, "relocation", entry.r_offset, ELF64_R_TYPE(entry.r_info)));
        KP_TRY(add_fact(c, kernel, symbol.name, symbol.value, (uint64_t)entry.r_addend));
    }
    return KP_OK;
}

/* Those that only repeat what others say, or that nothing runs by. */
static bool is_incidental(const kp_section *section)
{
    static const char *const starts[] = {
        ".symtab",     ".strtab",      ".shstrtab",     ".note.nv.tkinfo", ".nv.callgraph",
        ".nv.merc.",   ".nv.capmerc.", ".nv.prototype", ".debug_",         ".nv_debug",
        ".rel.debug_", ".rela.debug_", ".rel.nv_debug", ".rela.nv_debug"};
    for (size_t i = 0; i < KP_COUNT(starts); i++)
        if (kp_after(section->name, starts[i]))
            return true;
    return false;
}

static kp_status add_section(cubin *c, size_t index)
{
    const kp_section *section = &c->elf.sections.items[index];
    const char *kernel = owner_of(c, index);
    if (is_incidental(section))
        return KP_OK;
    if (kp_after(section->name, ".nv.info"))
        return add_attributes(c, kernel, section);
    if (section->type == SHT_REL || section->type == SHT_RELA)
        return add_relocations(c, kernel, section);
    /* Older cubins give a kernel's registers in the top of this field. */
    KP_TRY(add_fact(c, kernel, section->name, section->size, section->flags ^ section->info >> 24));
    /* Shared memory and zeroed variables have a size, but no bytes of their own. */
    bool is_blank = kp_after(section->name, ".nv.shared") || kp_equal(section->name, ".nv.global");
    return is_blank ? KP_OK : add(c->hasher, kernel, section->bytes);
}

static kp_status add_cubin(hasher *h, kp_str bytes)
{
    cubin c = {.hasher = h};
    KP_TRY(kp_elf_read(&c.elf, h->brief, h->scan, bytes));
    c.symbols = kp_elf_section(&c.elf, ".symtab");
    size_t count = c.symbols.bytes.size / sizeof(Elf64_Sym);
    for (size_t i = 0; i < count; i++) {
        kp_symbol symbol = kp_elf_symbol(&c.elf, &c.symbols, i);
        KP_TRY(kp_scan_spend(h->scan, 16 * (1 + strlen(symbol.name))));
        look_for_launches(h, symbol.name);
        if (symbol.type == STT_FUNC && symbol.other & KP_CUBIN_ENTRY_POINT && symbol.section)
            kp_map_put(&c.kernels, h->brief, symbol.name,
                       (void *)kp_symbol_normalise(h->brief, symbol.name));
    }
    for (size_t i = 0; i < count; i++) {
        kp_symbol symbol = kp_elf_symbol(&c.elf, &c.symbols, i);
        bool is_variable = symbol.type != STT_FUNC && symbol.type != STT_SECTION && symbol.size;
        if (is_variable && !owner_of(&c, symbol.section))
            KP_TRY(add_fact(&c, NULL, symbol.name, symbol.value, symbol.size));
    }
    for (size_t i = 0; i < c.elf.sections.count; i++)
        KP_TRY(add_section(&c, i));
    return add_fact(&c, NULL, "flags", c.elf.flags, 0);
}

/* Labels and stacks carry the number of their function, which a new function shifts. */
static void drop_numbers_after(char *line, const char *mark)
{
    char *to = line;
    for (const char *from = line; *from;) {
        const char *number = kp_after(from, mark);
        if (number)
            from = number + strspn(number, "0123456789");
        *to++ = number ? '#' : *from++;
    }
    *to = '\0';
}

static bool is_debug_line(const char *line)
{
    return kp_after(line, ".loc\t") || kp_after(line, ".loc ") || kp_after(line, ".file") ||
           kp_after(line, "$L__tmp") || kp_after(line, "$L__func_");
}

/* A kernel goes from its .entry to the brace that closes its body. */
static kp_status add_ptx(hasher *h, kp_str bytes)
{
    kp_buf rest = {.arena = h->brief}, body = {.arena = h->brief};
    const char *kernel = NULL;
    bool is_debug_section = false;
    int64_t depth = 0;
    char *text = kp_str_copy(h->brief, bytes);
    look_for_launches(h, text);
    for (char *line; (line = strsep(&text, "\n"));) {
        char *comment = strstr(line, "//");
        if (comment)
            *comment = '\0';
        line += strspn(line, " \t");
        if (!*line || is_debug_line(line))
            continue;
        drop_numbers_after(line, "$L__BB");
        drop_numbers_after(line, "__local_depot");
        const char *entry = depth == 0 && !kernel ? strstr(line, ".entry ") : NULL;
        if (entry) {
            entry += strlen(".entry ");
            kernel = kp_symbol_normalise(
                h->brief, kp_str_copy(h->brief, (kp_str){entry, strcspn(entry, "( ")}));
        }
        is_debug_section |= kp_after(line, ".section") && strstr(line, ".debug_");
        if (!is_debug_section) {
            kp_buf_append(kernel ? &body : &rest, kp_text_normalise(h->brief, kp_str_of(line)));
            kp_buf_putc(kernel ? &body : &rest, '\n');
        }
        for (const char *at = line; *at; at++)
            depth += (*at == '{') - (*at == '}');
        if (depth || !strpbrk(line, "};"))
            continue;
        if (kernel)
            KP_TRY(add(h, kernel, kp_buf_str(&body)));
        kp_buf_consume(&body, body.size);
        kernel = NULL;
        is_debug_section = false;
    }
    kp_buf_append(&rest, kp_buf_str(&body));
    return add(h, NULL, kp_buf_str(&rest));
}

static kp_status add_entry(void *context, kp_arena *brief, kp_fatbin_entry entry)
{
    hasher *h = context;
    h->brief = brief;
    KP_TRY(add(h, NULL, kp_str_of(entry.target)));
    KP_TRY(add(h, NULL, entry.options));
    if (kp_is_elf(entry.code))
        return add_cubin(h, entry.code);
    return entry.is_ptx ? add_ptx(h, entry.code) : add(h, NULL, entry.code);
}

kp_status kp_device_code_read(kp_device_code *out, kp_scan *scan, const kp_elf *program)
{
    *out = (kp_device_code){.rest_hash = ""};
    hasher h = {out, .scan = scan};
    return kp_fatbins_each(scan, kp_fatbins_section(program).bytes, add_entry, &h);
}

const char *kp_device_code_hash(const kp_device_code *code, const char *kernel)
{
    const char *const *hash = kp_map_get(&code->hashes, kernel);
    return hash ? *hash : NULL;
}
