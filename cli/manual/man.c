#include "cli/manual/manual.h"

static const char *roff(kp_arena *arena, const char *text)
{
    kp_buf escaped = {.arena = arena};
    if (*text == '.')
        kp_buf_puts(&escaped, "\\&");
    for (; *text; text++) {
        const char *name = *text == '-'    ? "\\-"
                           : *text == '\\' ? "\\e"
                           : *text == '\'' ? "\\(aq"
                           : *text == '~'  ? "\\(ti"
                                           : NULL;
        kp_buf_append(&escaped, name ? kp_str_of(name) : (kp_str){text, 1});
    }
    return kp_buf_text(&escaped);
}

void manual_write_man(kp_buf *out, const manual_entry *entry)
{
    kp_arena *arena = out->arena;
    const cli_command *command = entry->command;
    kp_buf_printf(out, ".SS \"kernelpace %s%s%s\"\n%s.\n", command->name,
                  *command->operands ? " " : "", roff(arena, command->operands),
                  roff(arena, command->summary));
    for (size_t i = 0; i < entry->flags.count; i++) {
        const cli_flag *flag = &entry->flags.items[i];
        kp_buf_printf(out, ".TP\n\\fB%s\\fR", roff(arena, flag->name));
        if (flag->placeholder)
            kp_buf_printf(out, " \\fI%s\\fR", roff(arena, flag->placeholder));
        kp_buf_printf(out, "\n%s.\n", roff(arena, flag->help));
    }
}
