/* NVIDIA does not document this layout. The tests hold it against ptxas and cuobjdump. */
#include "core/binaries/cubin.h"

#include "core/base/crypto.h"

#include <elf.h>
#include <string.h>

enum {
    /* In .nv.info, each with a symbol's index. */
    FRAME_SIZE = 0x11,
    STACK_SIZE = 0x12,
    REGISTER_COUNT = 0x2f,
    /* In .nv.info.KERNEL. */
    MOST_THREADS = 0x05,
    REQUIRED_THREADS = 0x10,
    TOOLKIT_VERSION = 0x37,
    BARRIER_COUNT = 0x4c,
    ANNOTATIONS = 0x55,
    /* In .nv.compat. */
    ARCH_SPECIFIC = 0x09,
};
enum { SIZED_FORMAT = 4, SPILL_ANNOTATION = 1, ANNOTATING_TOOLKIT = 130 };
enum { RESERVED_SHARED_BYTES = 1024, HASH_DIGITS = 16, LONGEST_SYMBOL = 1 << 16 };

/* A number that is not given is 0, so these are one more than the cubin says. */
typedef struct {
    uint32_t registers, frame, stack;
} symbol_facts;

/* What belongs to one section of code. */
typedef struct {
    kp_str attributes;
    uint64_t shared_bytes;
} code_facts;

typedef struct {
    const kp_elf *elf;
    const char *arch;
    unsigned sm;
    symbol_facts *of_symbol;
    code_facts *of_section;
    kp_scanned_cubin whole;
} cubin_index;

bool kp_attribute_next(kp_attribute *out, kp_str *rest)
{
    bool sized = kp_uint_at(*rest, 0, 1) == SIZED_FORMAT;
    size_t start = sized ? 4 : 2, size = sized ? kp_uint_at(*rest, 2, 2) : 2;
    out->kind = (unsigned)kp_uint_at(*rest, 1, 1);
    return kp_slice(&out->value, *rest, start, size) &&
           kp_slice(rest, *rest, start + size, rest->size - start - size);
}

static kp_str find_attribute(kp_str attributes, unsigned kind)
{
    for (kp_attribute each; kp_attribute_next(&each, &attributes);)
        if (each.kind == kind)
            return each.value;
    return (kp_str){0};
}

static symbol_facts *index_symbols(kp_arena *arena, const kp_elf *elf, size_t count)
{
    symbol_facts *facts = KP_NEW(arena, symbol_facts, count + 1);
    kp_str rest = kp_elf_section(elf, ".nv.info").bytes;
    for (kp_attribute each; kp_attribute_next(&each, &rest);) {
        uint64_t symbol = kp_uint_at(each.value, 0, 4);
        /* All ones, for the stack of a recursion, becomes "not given". */
        uint32_t value = (uint32_t)(kp_uint_at(each.value, 4, 4) + 1);
        if (each.value.size != 8 || symbol >= count)
            continue;
        if (each.kind == REGISTER_COUNT)
            facts[symbol].registers = value;
        else if (each.kind == FRAME_SIZE)
            facts[symbol].frame = value;
        else if (each.kind == STACK_SIZE)
            facts[symbol].stack = value;
    }
    return facts;
}

static code_facts *index_sections(kp_arena *arena, const kp_elf *elf)
{
    code_facts *facts = KP_NEW(arena, code_facts, elf->sections.count);
    for (size_t i = 0; i < elf->sections.count; i++) {
        const kp_section *section = &elf->sections.items[i];
        if (section->info >= elf->sections.count)
            continue;
        if (kp_after(section->name, ".nv.info."))
            facts[section->info].attributes = section->bytes;
        else if (kp_after(section->name, ".nv.shared."))
            facts[section->info].shared_bytes = section->size;
    }
    return facts;
}

static int64_t block_size(kp_str attributes)
{
    kp_str sides = find_attribute(attributes, REQUIRED_THREADS);
    if (!sides.size)
        sides = find_attribute(attributes, MOST_THREADS);
    double threads = 1;
    for (size_t axis = 0; axis < 3; axis++)
        threads *= (double)kp_uint_at(sides, 4 * axis, 4);
    return threads >= 1 && threads <= 1024 ? (int64_t)threads : -1;
}

/* Older toolkits, such as CUDA 12.4, give the count in the flags of the code's section. */
static int64_t barriers(kp_str attributes, kp_section code)
{
    kp_str count = find_attribute(attributes, BARRIER_COUNT);
    return (int64_t)(count.size ? kp_uint_at(count, 0, 1) : code.flags >> 20 & 0x1f);
}

/* What the 16-byte instruction at `offset` stores in local memory: 0 for a load, else -1. */
static int64_t stored_bytes(kp_str code, uint64_t offset)
{
    enum { LOCAL_LOAD = 0x183, LOCAL_STORE = 0x187 };
    static const int64_t widths[] = {1, 1, 2, 2, 4, 8, 16, -1};
    uint64_t operation = kp_uint_at(code, offset, 2) & 0x1ff;
    if (operation == LOCAL_STORE)
        return widths[kp_uint_at(code, offset + 9, 1) >> 1 & 7];
    return operation == LOCAL_LOAD ? 0 : -1;
}

/* A stack also holds arrays and calls. Only the instructions that ptxas marks are spills. */
static int64_t spill_bytes(kp_str attributes, kp_str code, symbol_facts facts)
{
    int64_t total = 0;
    kp_str rest = attributes;
    for (kp_attribute each; kp_attribute_next(&each, &rest);) {
        for (size_t at = 0; each.kind == ANNOTATIONS && at < each.value.size; at += 8) {
            int64_t stored = stored_bytes(code, kp_uint_at(each.value, at + 4, 4));
            if (kp_uint_at(each.value, at, 4) != SPILL_ANNOTATION || stored < 0)
                return facts.stack == 1 ? 0 : -1;
            total += stored;
        }
    }
    bool would_be_marked =
        kp_uint_at(find_attribute(attributes, TOOLKIT_VERSION), 0, 4) >= ANNOTATING_TOOLKIT;
    bool frame_is_all = facts.frame && facts.stack == facts.frame;
    return total || facts.stack == 1 || (would_be_marked && frame_is_all) ? total : -1;
}

/* From sm_90, linking adds the part that the system keeps for itself. */
static int64_t shared_bytes(const cubin_index *cubin, uint64_t size)
{
    if (cubin->sm >= 90 && cubin->elf->is_linked && size >= RESERVED_SHARED_BYTES)
        size -= RESERVED_SHARED_BYTES;
    return size <= UINT32_MAX ? (int64_t)size : -1;
}

static kp_status add_kernel(kp_scan *scan, cubin_index *cubin, const char *symbol,
                            size_t symbol_index, size_t section)
{
    symbol_facts facts = cubin->of_symbol[symbol_index];
    kp_section code = kp_elf_section_at(cubin->elf, section);
    size_t symbol_size = strnlen(symbol, LONGEST_SYMBOL);
    if (!code.bytes.size || !symbol_size || symbol_size == LONGEST_SYMBOL) {
        scan->out->unfamiliar++;
        return kp_scan_spend(scan, symbol_size);
    }
    code_facts own = cubin->of_section[section];
    KP_TRY(kp_scan_spend(scan, code.bytes.size + own.attributes.size + 16 * symbol_size));
    /* Until it is linked, only the kernel's own frame is known. */
    if (!cubin->elf->is_linked)
        facts.stack = facts.frame;
    /* Older cubins have the registers in the code's section header alone. */
    if (!facts.registers && code.info >> 24)
        facts.registers = (code.info >> 24) + 1;

    kp_arena brief = {0};
    char *hash = kp_sha256(&brief, code.bytes);
    hash[HASH_DIGITS] = '\0';
    kp_kernel kernel = {.symbol = symbol,
                        .arch = cubin->arch,
                        .hash = hash,
                        .registers = (int64_t)facts.registers - 1,
                        .shared_bytes = shared_bytes(cubin, own.shared_bytes),
                        .stack_bytes = (int64_t)facts.stack - 1,
                        .code_bytes = (int64_t)code.bytes.size,
                        .spill_bytes = spill_bytes(own.attributes, code.bytes, facts),
                        .barriers = barriers(own.attributes, code),
                        .block_size = block_size(own.attributes)};
    kp_status status = kp_scan_add(scan, kernel, &cubin->whole, symbol_index);
    kp_arena_free(&brief);
    return status;
}

static bool is_arch_specific(const kp_elf *elf)
{
    if (elf->abi_version < 8)
        return elf->flags & 0x800;
    kp_str flag = find_attribute(kp_elf_section(elf, ".nv.compat").bytes, ARCH_SPECIFIC);
    return elf->flags & 0x8 || kp_uint_at(flag, 0, 1);
}

kp_status kp_cubin_scan(kp_scan *scan, kp_arena *scratch, const kp_elf *cubin, const char *arch)
{
    kp_section symbols = kp_elf_section(cubin, ".symtab");
    kp_str names = kp_elf_section_at(cubin, symbols.link).bytes;
    size_t count = symbols.bytes.size / sizeof(Elf64_Sym);
    unsigned sm = (cubin->abi_version < 8 ? cubin->flags : cubin->flags >> 8) & 0xff;
    if (!arch)
        arch = kp_sprintf(scratch, "sm_%u%s", sm, is_arch_specific(cubin) ? "a" : "");
    cubin_index index = {cubin,
                         arch,
                         sm,
                         index_symbols(scratch, cubin, count),
                         index_sections(scratch, cubin),
                         {cubin->bytes, false}};
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols.bytes.data + i * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & KP_CUBIN_ENTRY_POINT &&
            symbol.st_shndx != SHN_UNDEF)
            KP_TRY(
                add_kernel(scan, &index, kp_elf_string(names, symbol.st_name), i, symbol.st_shndx));
    }
    return KP_OK;
}
