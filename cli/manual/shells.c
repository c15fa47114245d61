#include "cli/manual/manual.h"

#include "runner/sandbox/child.h"

#include <string.h>

static const char *escape(kp_arena *arena, const char *text, const char *special)
{
    kp_buf escaped = {.arena = arena};
    for (; *text; text++)
        kp_buf_printf(&escaped, "%s%c", strchr(special, *text) ? "\\" : "", *text);
    return kp_buf_text(&escaped);
}

static void write_bash_offer(kp_buf *out, const char *command, const char *key, manual_offer offer)
{
    static const char *const kinds[] = {[OFFER_NOTHING] = "nothing",
                                        [OFFER_FILES] = "files",
                                        [OFFER_FOLDERS] = "folders",
                                        [OFFER_COMMITS] = "commits",
                                        [OFFER_WORDS] = "words "};
    kp_buf_printf(out, "    offers['%s %s']='%s%s'\n", command, key, kinds[offer.kind],
                  offer.words);
}

void manual_write_bash(kp_buf *out, const manual_entry *entry)
{
    const char *name = entry->command->name;
    kp_buf names = {.arena = out->arena};
    for (size_t i = 0; i < entry->flags.count; i++) {
        const cli_flag *flag = &entry->flags.items[i];
        kp_buf_printf(&names, "%s ", flag->name);
        if (flag->placeholder)
            write_bash_offer(out, name, flag->name, manual_flag_offer(out->arena, flag));
    }
    write_bash_offer(out, name, "", manual_operand_offer(out->arena, entry->command));
    kp_buf_printf(out, "    flags[%s]='%s--help'\n", name, kp_buf_text(&names));
}

static const char *zsh_action(kp_arena *arena, manual_offer offer)
{
    static const char *const actions[] = {[OFFER_NOTHING] = " ",
                                          [OFFER_FILES] = "_files",
                                          [OFFER_FOLDERS] = "_files -/",
                                          [OFFER_COMMITS] = "_kernelpace_commits"};
    return offer.kind == OFFER_WORDS ? kp_sprintf(arena, "(%s)", offer.words) : actions[offer.kind];
}

void manual_write_zsh(kp_buf *out, const manual_entry *entry)
{
    kp_arena *arena = out->arena;
    const cli_command *command = entry->command;
    manual_offer operand = manual_operand_offer(arena, command);
    kp_buf_printf(out, "commands+=(%s:%s)\n[[ $words[2] != %s ]] || specs=(\n", command->name,
                  child_quote(arena, command->summary), command->name);
    for (size_t i = 0; i < entry->flags.count; i++) {
        const cli_flag *flag = &entry->flags.items[i];
        kp_buf spec = {.arena = arena};
        kp_buf_printf(&spec, "%s%s%s[%s]", flag->values ? "*" : "", flag->name,
                      flag->placeholder ? "=" : "", escape(arena, flag->help, "\\[]:"));
        if (flag->placeholder)
            kp_buf_printf(&spec, ":%s:%s", escape(arena, flag->placeholder, "\\:"),
                          zsh_action(arena, manual_flag_offer(arena, flag)));
        kp_buf_printf(out, "    %s\n", child_quote(arena, kp_buf_text(&spec)));
    }
    if (operand.kind == OFFER_WORDS)
        kp_buf_printf(out, "    '1:action:%s' '*:operand: '\n", zsh_action(arena, operand));
    else
        kp_buf_printf(out, "    '*:operand:%s'\n", zsh_action(arena, operand));
    kp_buf_puts(out, ")\n");
}

static const char *fish_offer(kp_arena *arena, manual_offer offer)
{
    static const char *const options[] = {[OFFER_NOTHING] = "-f",
                                          [OFFER_FILES] = "-F",
                                          [OFFER_FOLDERS] = "-f -a '(__fish_complete_directories)'",
                                          [OFFER_COMMITS] = "-f -a '(__kernelpace_commits)'"};
    return offer.kind == OFFER_WORDS ? kp_sprintf(arena, "-f -a '%s'", offer.words)
                                     : options[offer.kind];
}

void manual_write_fish(kp_buf *out, const manual_entry *entry)
{
    kp_arena *arena = out->arena;
    const cli_command *command = entry->command;
    manual_offer operand = manual_operand_offer(arena, command);
    kp_buf_printf(out, "complete -c kernelpace -n __fish_use_subcommand -f -a %s -d '%s'\n",
                  command->name, escape(arena, command->summary, "\\'"));
    kp_buf_printf(out, "complete -c kernelpace -n '__kernelpace_is %s%s%s' %s\n", command->name,
                  operand.kind == OFFER_WORDS ? "; and not __fish_seen_subcommand_from " : "",
                  operand.words, fish_offer(arena, operand));
    for (size_t i = 0; i < entry->flags.count; i++) {
        const cli_flag *flag = &entry->flags.items[i];
        kp_buf_printf(out, "complete -c kernelpace -n '__kernelpace_is %s' -l %s -d '%s'",
                      command->name, kp_after(flag->name, "--"), escape(arena, flag->help, "\\'"));
        if (flag->placeholder)
            kp_buf_printf(out, " -r %s", fish_offer(arena, manual_flag_offer(arena, flag)));
        kp_buf_putc(out, '\n');
    }
}
