#include "cli/commands/init/python/source.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t\r\n\\"

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Gives the place after the string. */
static char *blank_string(char *at)
{
    const char quotes[] = {*at, *at, *at};
    size_t size = strncmp(at, quotes, sizeof quotes) == 0 ? sizeof quotes : 1;
    for (at += size; *at && (size > 1 || *at != '\n'); *at++ = ' ') {
        if (strncmp(at, quotes, size) == 0)
            return at + size;
        if (*at == '\\' && at[1])
            *at++ = ' ';
    }
    return at;
}

char *python_code(kp_arena *arena, const char *text)
{
    char *code = kp_strdup(arena, text);
    for (char *at = code; *(at += strcspn(at, "#\"'"));) {
        if (*at != '#') {
            at = blank_string(at);
            continue;
        }
        memset(at, ' ', strcspn(at, "\n"));
    }
    return code;
}

bool python_uses(const char *code, const char *name, bool called)
{
    for (const char *at = code; (at = strstr(at, name)); at++) {
        char after = at[strlen(name)];
        if ((at == code || !(is_in_name(at[-1]) || at[-1] == '.')) &&
            (called ? after == '(' || after == '.' : !is_in_name(after)))
            return true;
    }
    return false;
}

/* With the lines that brackets or a backslash join to it. */
static size_t line_size(const char *line)
{
    size_t size = 0;
    for (int depth = 0; line[size]; size++) {
        char c = line[size];
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
        if (c == '\n' && depth <= 0 && (size == 0 || line[size - 1] != '\\'))
            return size + 1;
    }
    return size;
}

static kp_strings split_words(kp_arena *arena, kp_str line)
{
    kp_strings words = {0};
    char *rest = kp_str_copy(arena, line);
    for (const char *word; (word = strsep(&rest, BLANKS "(),"));)
        if (*word)
            *KP_PUSH(arena, &words) = word;
    return words;
}

static void read_import(python_source *out, kp_arena *arena, kp_str line)
{
    kp_strings words = split_words(arena, line);
    bool is_from = words.count && kp_equal(words.items[0], "from");
    for (size_t i = is_from ? 3 : 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (i + 2 < words.count && kp_equal(words.items[i + 1], "as"))
            i += 2;
        *KP_PUSH(arena, &out->imports) =
            (python_import){is_from ? words.items[1] : word, is_from ? word : NULL, words.items[i]};
    }
}

static python_statement statement_of(kp_arena *arena, const char *line)
{
    const char *defined = kp_after(line, "def ");
    if (!defined && !(defined = kp_after(line, "class ")))
        defined = kp_after(line, "async def ");
    const char *start = defined ? defined : line, *end = start;
    while (is_in_name(*end))
        end++;
    bool is_named = end > start && (defined || end[strspn(end, " ")] == '=');
    return (python_statement){is_named ? kp_str_copy(arena, (kp_str){start, (size_t)(end - start)})
                                       : NULL,
                              .is_definition = defined != NULL};
}

python_source python_source_read(kp_arena *arena, const char *text)
{
    python_source source = {0};
    bool is_decorated = false;
    size_t size;
    for (char *line = python_code(arena, text); *line; line += size) {
        size = line_size(line);
        const char *start = line + strspn(line, " \t");
        if (kp_after(start, "import ") || kp_after(start, "from ")) {
            const char *semicolon = memchr(line, ';', size);
            size_t own = semicolon ? (size_t)(semicolon - line) : size;
            read_import(&source, arena, (kp_str){line, own});
            if (semicolon && start == line)
                size = own + strspn(semicolon, "; ");
            else if (semicolon)
                continue;
            memset(line, ' ', size - 1);
            continue;
        }
        if (strchr(BLANKS, *line))
            continue;
        python_statement statement = statement_of(arena, line);
        statement.code = line;
        if (is_decorated)
            statement.code = source.statements.items[--source.statements.count].code;
        else if (source.statements.count)
            line[-1] = '\0';
        *KP_PUSH(arena, &source.statements) = statement;
        is_decorated = *line == '@';
    }
    return source;
}
