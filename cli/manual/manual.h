/* The man page and the shells' completions. The build makes them from the tables of commands and
 * flags, so they cannot fall behind. */
#pragma once

#include "cli/command.h"

#define MANUAL_COMMAND "internal-manual"

typedef struct {
    const cli_command *command;
    cli_flags flags;
} manual_entry;

/* What a shell can offer for a flag's value or an operand. */
typedef enum { OFFER_NOTHING, OFFER_FILES, OFFER_FOLDERS, OFFER_COMMITS, OFFER_WORDS } offer_kind;

typedef struct {
    offer_kind kind;
    const char *words; /* With spaces between them. */
} manual_offer;

/* By the placeholder: DIR, FILE, REV, yes|no and the like. */
manual_offer manual_flag_offer(kp_arena *arena, const cli_flag *flag);
/* Words are subcommands, so they are for the first operand only. */
manual_offer manual_operand_offer(kp_arena *arena, const cli_command *command);

/* Each writes one command's part of its template. */
void manual_write_man(kp_buf *out, const manual_entry *entry);
void manual_write_bash(kp_buf *out, const manual_entry *entry);
void manual_write_zsh(kp_buf *out, const manual_entry *entry);
void manual_write_fish(kp_buf *out, const manual_entry *entry);

/* Prints the form that the call's one operand names. */
KP_CHECKED kp_status manual_print(cli_call *call, const cli_command *commands, size_t count,
                                  kp_error *err);
