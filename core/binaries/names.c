#include "core/binaries/names.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SYMBOL = 4096, LONGEST_NAME = 16384, MOST_PACK_REFERENCES = 14, HASH_DIGITS = 8 };

/* With separable compilation a local kernel is __nv_static_SIZE_MODULE_SYMBOL. */
static const char *without_module(const char *symbol)
{
    const char *rest = kp_after(symbol, "__nv_static_");
    if (!rest)
        return symbol;
    char *end;
    size_t size = strtoul(rest, &end, 10);
    return size < strlen(end) && size + 2 < strlen(end) ? end + size + 2 : symbol;
}

/* The FILE of a module's name, which is HASH_SIZE_FILE_MORE. */
static bool module_file(kp_str *out, const char *module)
{
    if (strnlen(module, HASH_DIGITS + 1) <= HASH_DIGITS || module[HASH_DIGITS] != '_')
        return false;
    char *end;
    size_t size = strtoul(module + HASH_DIGITS + 1, &end, 10);
    if (*end != '_' || size > 255 || strnlen(end + 1, size) < size)
        return false;
    *out = (kp_str){end + 1, size};
    return true;
}

/* If `at` is the size of a namespace named after a module, writes one named after its file alone,
 * and gives what follows. The digits may start with the end of an earlier name, as in "2v136_". */
static const char *rename_namespace(kp_buf *out, const char *at)
{
    static const char *const prefixes[] = {"_GLOBAL__N__", "_INTERNAL_"};
    size_t size = 0, digits = 0;
    for (; digits < 3 && isdigit((unsigned char)at[digits]); digits++)
        size = size * 10 + (size_t)(at[digits] - '0');
    const char *name = at + digits;
    for (size_t i = 0; digits && i < KP_COUNT(prefixes); i++) {
        const char *module = kp_after(name, prefixes[i]);
        kp_str file;
        if (!module || !module_file(&file, module))
            continue;
        size_t least = (size_t)(file.data - name) + file.size;
        if (size < least || (digits == 3 && size % 100 >= least) || strnlen(name, size) < size)
            return NULL;
        kp_buf_printf(out, "%zu%s", strlen(prefixes[i]) + file.size, prefixes[i]);
        kp_buf_append(out, file);
        return name + size;
    }
    return NULL;
}

const char *kp_symbol_normalise(kp_arena *arena, const char *symbol)
{
    kp_buf text = {.arena = arena};
    for (const char *at = without_module(symbol); *at;) {
        const char *next = rename_namespace(&text, at);
        if (!next)
            kp_buf_putc(&text, *at);
        at = next ? next : at + 1;
    }
    return kp_printable(arena, kp_buf_str(&text), false);
}

static void cut(char *from, const char *to)
{
    memmove(from, to, strlen(to) + 1);
}

const char *kp_host_symbol_normalise(kp_arena *arena, const char *symbol)
{
    static const char *const before_a_module[] = {"__cudaRegisterLinkedBinary_", "__fatbinwrap_"};
    for (size_t i = 0; i < KP_COUNT(before_a_module); i++)
        if (strstr(symbol, before_a_module[i]))
            return before_a_module[i];
    kp_arena brief = {0};
    char *name = kp_strdup(arena, kp_symbol_normalise(&brief, symbol));
    kp_arena_free(&brief);
    char *temporary = strstr(name, "tmpxft_");
    if (temporary)
        cut(temporary, temporary + strlen("tmpxft_") +
                           strspn(temporary + strlen("tmpxft_"), "0123456789abcdef"));
    /* The length before a stub's name counted the module's name in it. */
    char *stub = strstr(name, "__device_stub_"), *length = stub;
    while (length && length > name && isdigit((unsigned char)length[-1]))
        length--;
    if (stub)
        cut(length, stub);
    char *dot = strrchr(name, '.');
    if (dot && !dot[1 + strspn(dot + 1, "0123456789")])
        *dot = '\0';
    return name;
}

static bool names_a_module(const char *text)
{
    return strstr(text, "_GLOBAL__N__") || strstr(text, "_INTERNAL_") ||
           strstr(text, "__nv_static_");
}

kp_str kp_text_normalise(kp_arena *arena, kp_str bytes)
{
    if (!bytes.size || memchr(bytes.data, '\0', bytes.size))
        return bytes;
    const char *at = kp_str_copy(arena, bytes);
    if (!names_a_module(at))
        return bytes;
    kp_buf text = {.arena = arena};
    while (*at) {
        size_t size = 0;
        while (at[size] == '_' || isalnum((unsigned char)at[size]))
            size++;
        const char *word = kp_str_copy(arena, (kp_str){at, size + !size});
        kp_buf_puts(&text, size ? kp_symbol_normalise(arena, word) : word);
        at += size + !size;
    }
    return kp_buf_str(&text);
}

/* Each reference to an earlier type can double a name. The demangler searches a parameter pack's
 * whole type before it prints anything, so there the limit on its output comes too late. */
static bool has_costly_pack(const char *symbol)
{
    bool has_expression = strchr(symbol, 'X') || strstr(symbol, "DT") || strstr(symbol, "Dt") ||
                          strstr(symbol, "DO") || strstr(symbol, "Dv_") || strchr(symbol, 'A');
    bool may_expand = strstr(symbol, "sp") || strstr(symbol, "sZ") || strstr(symbol, "sP");
    if (!strstr(symbol, "Dp") && !(has_expression && may_expand))
        return false;
    size_t references = 0;
    for (const char *at = strchr(symbol, 'S'); at; at = strchr(at + 1, 'S'))
        references += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
    return references > MOST_PACK_REFERENCES;
}

typedef struct {
    kp_buf text;
    jmp_buf too_long;
} demangling;

static void take_piece(const char *piece, size_t size, void *context)
{
    demangling *state = context;
    if (state->text.size + size > LONGEST_NAME)
        longjmp(state->too_long, 1);
    kp_buf_append(&state->text, (kp_str){piece, size});
}

/* This is __cxa_demangle's demangler, in the form that allocates nothing and so can be left. */
const char *kp_demangle(kp_arena *arena, const char *symbol)
{
    if (strlen(symbol) > LONGEST_SYMBOL || has_costly_pack(symbol))
        return symbol;
    demangling state = {.text.arena = arena};
    if (setjmp(state.too_long))
        return symbol;
    int options = DMGL_PARAMS | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT;
    if (!cplus_demangle_v3_callback(symbol, options, take_piece, &state))
        return symbol;
    return kp_buf_text(&state.text);
}
