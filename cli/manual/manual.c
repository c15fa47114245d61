#include "cli/manual/manual.h"

#include "core/base/file.h"

#include <stdio.h>
#include <string.h>

/* A template for each form, with MARK where the commands go. */
extern const kp_embedded_file manual_files[];
#define MARK "@COMMANDS@\n"

static const struct {
    const char *name;
    void (*write)(kp_buf *out, const manual_entry *entry);
} forms[] = {
    {"man", manual_write_man},
    {"bash", manual_write_bash},
    {"zsh", manual_write_zsh},
    {"fish", manual_write_fish},
};

/* A command's table of flags points at its own variables, so only running it shows the table. */
static kp_status ask(manual_entry *out, kp_arena *arena, const cli_command *command, kp_error *err)
{
    *out = (manual_entry){.command = command};
    cli_call call = {command, (char *[]){NULL}, arena, .only_flags = &out->flags};
    if (command->run(&call, err) != KP_CANCELLED)
        return kp_fail(err, KP_FAILED, "%s does not begin with cli_parse", command->name);
    return KP_OK;
}

kp_status manual_print(cli_call *call, const cli_command *commands, size_t count, kp_error *err)
{
    KP_TRY(cli_parse(call, (const cli_flag[]){{0}}, 1, 1, err));
    size_t form = 0;
    while (form < KP_COUNT(forms) && !cli_operands_are(call, forms[form].name, 1))
        form++;
    if (form == KP_COUNT(forms))
        return cli_usage(call, err);

    const char *template = kp_embedded_find(manual_files, forms[form].name).data;
    const char *mark = strstr(template, MARK);
    kp_buf text = {.arena = call->arena};
    kp_buf_append(&text, (kp_str){template, (size_t)(mark - template)});
    for (size_t i = 0; i < count; i++) {
        if (!commands[i].summary)
            continue;
        manual_entry entry;
        KP_TRY(ask(&entry, call->arena, &commands[i], err));
        forms[form].write(&text, &entry);
    }
    kp_buf_puts(&text, mark + strlen(MARK));
    fputs(kp_buf_text(&text), stdout);
    return KP_OK;
}
