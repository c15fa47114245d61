#include "runner/tools/command_line.h"

#include <string.h>

static const char place_mark[] = "\"$@\"";

static const char *past_quote(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += quote != '\'' && *at == '\\' && at[1] ? 2 : 1;
    return at + (*at != '\0');
}

static const char *word_end(const char *start)
{
    const char *at = start;
    for (int depth = 0; *at;) {
        bool redirects = at > start && strchr("<>", at[-1]); /* As in 2>&1. */
        if (strchr("'\"`", *at)) {
            at = past_quote(at);
        } else if (*at == '\\' && at[1]) {
            at += 2;
        } else if (*at == '(' && (depth || (at > start && at[-1] == '$'))) {
            depth++, at++;
        } else if (depth) {
            depth -= *at++ == ')';
        } else if (strchr(" \t\n;&|()", *at) && !(*at == '&' && redirects)) {
            break;
        } else {
            at++;
        }
    }
    return at;
}

command_line command_line_open(kp_arena *arena, const char *run)
{
    const char *start = run, *end = run;
    kp_strings words = {0};
    bool new_command = true, piped = false, marked = strstr(run, place_mark);
    for (const char *at = run; *at;) {
        const char *next = word_end(at);
        if (*at == '#') {
            next = at + strcspn(at, "\n");
        } else if (*at == ' ' || *at == '\t' || kp_after(at, "\\\n")) {
            next = at + (*at == '\\' ? 2 : 1);
        } else if (next == at) {
            next = at + (kp_after(at, "||") ? 2 : 1);
            piped = (*at == '|' && next == at + 1) || (piped && new_command && *at == '\n');
            new_command = true;
        } else if (piped && !marked) {
            new_command = false;
        } else {
            if (new_command)
                start = at, words.count = 0;
            new_command = false;
            const char *word = kp_str_copy(arena, (kp_str){at, (size_t)(next - at)});
            if (kp_equal(word, place_mark)) {
                end = next;
                break;
            }
            *KP_PUSH(arena, &words) = word;
            end = next;
        }
        at = next;
    }
    return (command_line){kp_str_copy(arena, (kp_str){run, (size_t)(start - run)}), end, words};
}

size_t command_line_program(const command_line *line)
{
    for (size_t i = 0; i < line->words.count; i++)
        if (strchr(line->words.items[i], '/'))
            return i;
    return 0;
}

const char *command_line_close(kp_arena *arena, const command_line *line)
{
    kp_buf text = {.arena = arena};
    kp_buf_puts(&text, line->before);
    for (size_t i = 0; i < line->words.count; i++)
        kp_buf_printf(&text, "%s ", line->words.items[i]);
    kp_buf_printf(&text, "%s%s", place_mark, line->after);
    return kp_buf_text(&text);
}

kp_status command_line_run(kp_arena *arena, const tool_target *target, command_line line,
                           kp_strings flags, const char *stdout_path, kp_error *err)
{
    if (stdout_path)
        line.after = kp_sprintf(
            arena, " >%s%s", child_quote(arena, tool_path(arena, target, stdout_path)), line.after);
    const char **argv = KP_NEW(arena, const char *, flags.count + 1);
    for (size_t i = 0; i < flags.count; i++)
        argv[i] = flags.items[i];
    child_spec spec = tool_child_spec(target);
    spec.command = command_line_close(arena, &line);
    spec.argv = argv;
    child *process;
    return tool_run_child(&process, arena, target, &spec, err);
}
