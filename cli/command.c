#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void print_help(const cli_call *call, const cli_flag *flags)
{
    const cli_command *command = call->command;
    printf("%s\n\nUsage: kernelpace %s %s%s[FLAGS]\n\n", command->summary ? command->summary : "",
           command->name, command->operands, *command->operands ? " " : "");
    for (const cli_flag *flag = flags; flag->name; flag++)
        printf("  %-22s %s\n",
               kp_sprintf(call->arena, "%s %s", flag->name,
                          flag->placeholder ? flag->placeholder : ""),
               flag->help);
    kp_arena_free(call->arena);
    exit(0);
}

static kp_status unknown_flag(const cli_call *call, const cli_flag *flags, const char *name,
                              kp_error *err)
{
    if (kp_equal(name, "--token"))
        return kp_fail(err, KP_INVALID,
                       "put the token in $KERNELPACE_TOKEN, as other users can see flags");
    kp_strings names = {0};
    for (; flags->name; flags++)
        *KP_PUSH(call->arena, &names) = flags->name;
    *KP_PUSH(call->arena, &names) = "--help";
    *KP_PUSH(call->arena, &names) = NULL;
    return kp_fail(err, KP_INVALID, "%s has no flag %s; the nearest is %s", call->command->name,
                   name, kp_word_nearest(name, names.items));
}

/* Reads the flag at `**at`, and leaves `*at` on the last word that it used. */
static kp_status read_flag(char ***at, const cli_call *call, const cli_flag *flags, kp_error *err)
{
    const char *word = **at, *equals = strchr(word, '=');
    const char *name = kp_str_copy(call->arena, (kp_str){word, strcspn(word, "=")});
    const cli_flag *flag = flags;
    while (flag->name && !kp_equal(flag->name, name))
        flag++;
    if (!flag->name)
        return unknown_flag(call, flags, name, err);
    if (flag->given) {
        *flag->given = true;
        return equals ? kp_fail(err, KP_INVALID, "%s takes no value", name) : KP_OK;
    }
    const char *value = equals ? equals + 1 : (*at)[1];
    if (!value || (!*value && !flag->may_be_empty) || (!equals && kp_after(value, "--")))
        return kp_fail(err, KP_INVALID, "%s needs its %s", name, flag->placeholder);
    *(flag->values ? KP_PUSH(call->arena, flag->values) : flag->value) = value;
    *at += !equals;
    return KP_OK;
}

kp_status cli_parse(cli_call *call, const cli_flag *flags, size_t least_operands,
                    size_t most_operands, kp_error *err)
{
    if (call->only_flags) {
        for (; flags->name; flags++)
            *KP_PUSH(call->arena, call->only_flags) = *flags;
        return kp_fail(err, KP_CANCELLED, "only the flags were wanted");
    }
    bool flags_ended = false;
    for (char **at = call->args; *at; at++) {
        if (flags_ended || (*at)[0] != '-' || !(*at)[1])
            *KP_PUSH(call->arena, &call->operands) = *at;
        else if (kp_equal(*at, "--"))
            flags_ended = true;
        else if (kp_equal(*at, "--help") || kp_equal(*at, "-h"))
            print_help(call, flags);
        else
            KP_TRY(read_flag(&at, call, flags, err));
    }
    if (call->operands.count > most_operands)
        return kp_fail(err, KP_INVALID, "%s does not expect \"%s\"; see kernelpace %s --help",
                       call->command->name, call->operands.items[most_operands],
                       call->command->name);
    return call->operands.count < least_operands ? cli_usage(call, err) : KP_OK;
}

bool cli_operands_are(const cli_call *call, const char *first, size_t count)
{
    return call->operands.count == count && kp_equal(call->operands.items[0], first);
}

kp_status cli_usage(const cli_call *call, kp_error *err)
{
    return kp_fail(err, KP_INVALID, "usage: kernelpace %s %s", call->command->name,
                   call->command->operands);
}
