#include "core/binaries/sass.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_INSTRUCTION_BYTES = 160, LONGEST_FILE_NAME_BYTES = 100 };

static bool is_one_of(const char *operation, const char *const *known)
{
    return kp_word_index(operation, known) >= 0;
}

#define ONE_OF(operation, ...) is_one_of(operation, (const char *const[]){__VA_ARGS__, NULL})

/* `modifiers` is what follows the operation, with a dot after each, as in ".E.128.". */
static unsigned kinds_of(const char *operation, const char *modifiers)
{
    bool converts = ONE_OF(operation, "F2F", "I2F", "F2I", "FRND");
    bool is_global = ONE_OF(operation, "LDG", "STG", "LDGSTS");
    bool is_wide = strstr(modifiers, ".128.") || strstr(modifiers, ".256.");
    /* An integer division starts by converting its divisor, rounded up. */
    bool divides = kp_equal(operation, "FCHK") || strstr(modifiers, ".RCP64H.") ||
                   (ONE_OF(operation, "I2F", "UI2F") && strstr(modifiers, ".RP."));
    const bool is[KP_INSTRUCTION_KINDS] = {
        [KP_ANY_INSTRUCTION] = true,
        [KP_FP64] = ONE_OF(operation, "DFMA", "DMUL", "DADD", "DSETP") ||
                    (converts && strstr(modifiers, ".F64.")),
        [KP_DIVISION] = divides,
        [KP_LOCAL] = ONE_OF(operation, "LDL", "STL"),
        [KP_WIDE_GLOBAL] = is_global && is_wide,
        [KP_NARROW_GLOBAL] = is_global && !is_wide,
        [KP_BARRIER] = kp_equal(operation, "BAR"),
        [KP_ATOMIC] = ONE_OF(operation, "ATOM", "ATOMG", "ATOMS", "RED", "REDG"),
        [KP_TENSOR] = kp_ends_with(operation, "MMA"),
    };
    unsigned kinds = 0;
    for (kp_instruction_kind kind = 0; kind < KP_INSTRUCTION_KINDS; kind++)
        kinds |= (unsigned)is[kind] << kind;
    return kinds;
}

/* Whether the word is a numbered register, predicate or convergence barrier. */
static size_t register_letters(const char *word, size_t size)
{
    size_t letters = word[0] == 'U' ? 2 : 1;
    bool is_register = size > letters && strchr("RPB", word[letters - 1]) &&
                       strspn(word + letters, "0123456789") == size - letters;
    return is_register ? letters : 0;
}

static const char *without_numbering(kp_arena *arena, const char *at)
{
    static const char parameter[] = "c[0x0][0x";
    kp_buf text = {.arena = arena};
    while (*at && text.size < LONGEST_INSTRUCTION_BYTES) {
        size_t size = 0;
        while (isalnum((unsigned char)at[size]) || at[size] == '_')
            size++;
        if (kp_after(at, "`(")) {
            kp_buf_puts(&text, "label");
            size = strcspn(at, ")");
            size += at[size] != '\0';
        } else if (kp_after(at, parameter)) {
            kp_buf_puts(&text, "c[0x0][");
            size = strcspn(at + strlen(parameter), "]") + strlen(parameter);
        } else if (kp_after(at, ".reuse")) {
            size = strlen(".reuse");
        } else if (size && register_letters(at, size)) {
            kp_buf_append(&text, (kp_str){at, register_letters(at, size)});
        } else {
            size += !size;
            kp_buf_append(&text, (kp_str){at, size});
        }
        at += size;
    }
    size_t kept = text.size < LONGEST_INSTRUCTION_BYTES ? text.size : LONGEST_INSTRUCTION_BYTES;
    return kp_printable(arena, (kp_str){kp_buf_text(&text), kept}, false);
}

/* `line` is what follows the address. */
static void add_instruction(kp_sass *code, kp_arena *arena, char *line, const char *place)
{
    line += strspn(line, " \t{");
    size_t size = strcspn(line, ";");
    while (size && line[size - 1] == ' ')
        size--;
    line[size] = '\0';
    const char *opcode = *line == '@' ? line + strcspn(line, " ") : line;
    opcode += strspn(opcode, " ");
    if (!isupper((unsigned char)*opcode) || kp_equal(opcode, "NOP"))
        return;
    kp_arena brief = {0};
    size_t stem = strcspn(opcode, ". ");
    const char *operation = kp_str_copy(&brief, (kp_str){opcode, stem});
    const char *modifiers =
        kp_sprintf(&brief, "%.*s.", (int)strcspn(opcode + stem, " "), opcode + stem);
    *KP_PUSH(arena, code) = (kp_instruction){kp_strdup(arena, without_numbering(&brief, line)),
                                             place, kinds_of(operation, modifiers)};
    kp_arena_free(&brief);
}

/* An inlined function of the toolkit or of Triton says less than the line that called it. */
static bool is_library_file(const char *path)
{
    const char *headers = strstr(path, "include/");
    return (headers &&
            (strstr(path, "/targets/") || strstr(path, "/bin/../") || kp_after(path, "/usr/"))) ||
           strstr(path, "/triton/language/");
}

typedef struct {
    const char *text;
    bool is_final; /* The lines that follow only name its callers. */
} source_line;

/* `line` is as in `/src/blur.cu", line 52 inlined at ...`. */
static void read_source_line(source_line *current, kp_arena *arena, char *line)
{
    char *end = strstr(line, "\", line ");
    if (!end || current->is_final)
        return;
    *end = '\0';
    const char *name = strrchr(line, '/') ? strrchr(line, '/') + 1 : line;
    kp_str brief = {name, strnlen(name, LONGEST_FILE_NAME_BYTES)};
    current->text = kp_sprintf(arena, "%s:%lu", kp_printable(arena, brief, false),
                               strtoul(end + strlen("\", line "), NULL, 10));
    current->is_final = !is_library_file(line);
}

kp_map kp_sass_read(kp_arena *arena, kp_str text)
{
    kp_map sections = {0};
    kp_arena scratch = {0};
    kp_sass *code = NULL;
    source_line current = {0};
    for (char *rest = kp_str_copy(&scratch, text), *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        char *after_address = kp_after(line, "/*") ? strstr(line, "*/") : NULL;
        if (kp_after(line, ".section")) {
            const char *symbol = strstr(line, ".text.");
            code = symbol ? KP_NEW(arena, kp_sass, 1) : NULL;
            symbol = symbol ? symbol + strlen(".text.") : "";
            kp_map_put(&sections, arena, kp_str_copy(arena, (kp_str){symbol, strcspn(symbol, ",")}),
                       code);
            current = (source_line){0};
        } else if (kp_after(line, "//## File \"")) {
            read_source_line(&current, arena, line + strlen("//## File \""));
        } else if (code && after_address) {
            add_instruction(code, arena, after_address + 2, current.text);
            current.is_final = false;
        }
    }
    kp_arena_free(&scratch);
    return sections;
}

kp_instructions kp_sass_count(const kp_sass *code)
{
    kp_instructions counted = {0};
    for (size_t i = 0; i < code->count; i++)
        for (kp_instruction_kind kind = 0; kind < KP_INSTRUCTION_KINDS; kind++)
            counted.counts[kind] += code->items[i].kinds >> kind & 1;
    return counted;
}
