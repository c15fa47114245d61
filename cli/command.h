/* What every command is given, and how it reads its flags. Each command is one file here and one
 * row of the table in main.c. */
#pragma once

#include "core/model/cause.h"

/* What a runner has each Slurm allocation run. */
#define SLURM_JOB_COMMAND "slurm-job"

typedef struct cli_call cli_call;

typedef struct {
    const char *name;
    const char *operands; /* For the usage line. */
    const char *summary;  /* NULL hides the command. */
    kp_status (*run)(cli_call *call, kp_error *err);
} cli_command;

/* A flag has a `placeholder` and `value`, or `values` if it may be repeated; or else `given`. */
typedef struct {
    const char *name;
    const char *placeholder;
    const char *help;
    const char **value;
    bool *given;
    kp_strings *values;
    bool may_be_empty;
} cli_flag;

typedef KP_LIST(cli_flag) cli_flags;

struct cli_call {
    const cli_command *command;
    char **args; /* After the command's name; ends with NULL. */
    kp_arena *arena;
    kp_strings operands;      /* Set by cli_parse. */
    kp_conclusion conclusion; /* A command that has one sets it, for the exit status. */
    /* If it is set, cli_parse only copies the flags there, and ends the command by KP_CANCELLED. */
    cli_flags *only_flags;
};

/* Reads flags and operands in any order. `flags` ends with a NULL name. With --help it prints the
 * help and exits. A command calls it before it does anything else. */
KP_CHECKED kp_status cli_parse(cli_call *call, const cli_flag *flags, size_t least_operands,
                               size_t most_operands, kp_error *err);

/* For a command with subcommands: whether the first of exactly `count` operands is `first`. */
bool cli_operands_are(const cli_call *call, const char *first, size_t count);
/* KP_INVALID, with the usage line. */
KP_CHECKED kp_status cli_usage(const cli_call *call, kp_error *err);

kp_status cli_backfill(cli_call *call, kp_error *err);
kp_status cli_backup(cli_call *call, kp_error *err);
kp_status cli_bisect(cli_call *call, kp_error *err);
kp_status cli_calibrate(cli_call *call, kp_error *err);
kp_status cli_compact(cli_call *call, kp_error *err);
kp_status cli_compare(cli_call *call, kp_error *err);
kp_status cli_demo(cli_call *call, kp_error *err);
kp_status cli_diff(cli_call *call, kp_error *err);
kp_status cli_doctor(cli_call *call, kp_error *err);
kp_status cli_fetch(cli_call *call, kp_error *err);
kp_status cli_init(cli_call *call, kp_error *err);
kp_status cli_inspect(cli_call *call, kp_error *err);
kp_status cli_mcp(cli_call *call, kp_error *err);
kp_status cli_project(cli_call *call, kp_error *err);
kp_status cli_runner(cli_call *call, kp_error *err);
kp_status cli_serve(cli_call *call, kp_error *err);
kp_status cli_show(cli_call *call, kp_error *err);
kp_status cli_slurm_job(cli_call *call, kp_error *err);
kp_status cli_token(cli_call *call, kp_error *err);
kp_status cli_upload(cli_call *call, kp_error *err);
