#include "cli/manual/manual.h"

#include <ctype.h>
#include <string.h>

/* The first that fits counts, so BASE_FILE is a file. */
static const struct {
    const char *pattern;
    offer_kind kind;
} placeholders[] = {
    {"*FILE*", OFFER_FILES},   {"PATH*", OFFER_FILES},    {"BINARY*", OFFER_FILES},
    {"DIR*", OFFER_FOLDERS},   {"*REV*", OFFER_COMMITS},  {"BASE*", OFFER_COMMITS},
    {"[BASE*", OFFER_COMMITS}, {"GOOD *", OFFER_COMMITS},
};

static manual_offer offer_for(kp_arena *arena, const char *placeholder)
{
    if (!islower((unsigned char)*placeholder)) {
        for (size_t i = 0; i < KP_COUNT(placeholders); i++)
            if (kp_glob_match(placeholders[i].pattern, placeholder))
                return (manual_offer){placeholders[i].kind, ""};
        return (manual_offer){OFFER_NOTHING, ""};
    }
    /* The first word of each choice: "yes|no", "create ROLE | list". */
    kp_buf words = {.arena = arena};
    for (const char *at = placeholder; *at; at += strspn(at, "| ")) {
        kp_buf_printf(&words, "%s%.*s", words.size ? " " : "", (int)strcspn(at, "| "), at);
        at += strcspn(at, "|");
    }
    return (manual_offer){OFFER_WORDS, kp_buf_text(&words)};
}

manual_offer manual_flag_offer(kp_arena *arena, const cli_flag *flag)
{
    return offer_for(arena, flag->placeholder ? flag->placeholder : "");
}

manual_offer manual_operand_offer(kp_arena *arena, const cli_command *command)
{
    /* A usage line may begin with a flag, as in "--data DIR". */
    return offer_for(arena, *command->operands == '-' ? "" : command->operands);
}
