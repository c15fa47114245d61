#include "cli/command.h"
#include "cli/manual/manual.h"
#include "cli/signals.h"
#include "core/base/log.h"
#include "runner/git/remote.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_PASS, EXIT_VERDICT_FAILS, EXIT_BAD_INPUT, EXIT_COULD_NOT };

static kp_status print_manual(cli_call *call, kp_error *err);

static const cli_command commands[] = {
    {"demo", "", "Measure a pull request on the bundled kernels, from webhook to report", cli_demo},
    {"init", "", "Write a kernelpace.yml for this repository, and a first benchmark", cli_init},
    {"compare", "[BASE [HEAD]]", "Build two commits, or one and the working tree, and compare them",
     cli_compare},
    {"diff", "BASE_FILE HEAD_FILE | FILE", "Compare two result files, or two parts of one",
     cli_diff},
    {"show", "FILE", "Print a result file of any format", cli_show},
    {"inspect", "BINARY [OTHER]", "List the GPU kernels in a binary, or what differs in another",
     cli_inspect},
    {"upload", "FILE...", "Send result files to a server, and print its report", cli_upload},
    {"calibrate", "[REV]", "Compare a commit with itself, to learn what this machine can detect",
     cli_calibrate},
    {"bisect", "GOOD BAD --benchmark NAME", "Find the commit that changed a benchmark", cli_bisect},
    {"backfill", "--project P [FROM..TO]", "Have a server measure past commits, for their history",
     cli_backfill},
    {"serve", "--data DIR", "Run the server", cli_serve},
    {"runner", "--server URL", "Run the daemon that builds and measures", cli_runner},
    {"doctor", "", "Check that this host can be a runner, and say what to fix", cli_doctor},
    {"project",
     "add REPOSITORY | set NAME | show NAME | list | rename NAME NEW | delete NAME | delete-runs "
     "NAME COMMIT | rename-benchmark NAME OLD NEW | export NAME FILE | import NAME FILE",
     "Set up a server's projects, and look after their results", cli_project},
    {"token", "create ROLE | list | revoke ID",
     "Manage a server's tokens; a role is admin, runner, upload or read", cli_token},
    {"backup", "FILE", "Copy a running server's database into a file", cli_backup},
    {"compact", "", "Have a running server give the space of what was deleted back", cli_compact},
    {"mcp", "", "Offer a server's reports to a coding agent, by the Model Context Protocol",
     cli_mcp},
    {REMOTE_FETCH_COMMAND, "DIR URL WANTED...", NULL, cli_fetch},
    {SLURM_JOB_COMMAND, "--server URL --work DIR", NULL, cli_slurm_job},
    {MANUAL_COMMAND, "man | bash | zsh | fish", NULL, print_manual},
};

static kp_status print_manual(cli_call *call, kp_error *err)
{
    return manual_print(call, commands, KP_COUNT(commands), err);
}

static void print_usage(FILE *to)
{
    fputs("Continuous benchmarks for GPU kernels.\n\nUsage: kernelpace COMMAND [FLAGS]\n\n", to);
    for (size_t i = 0; i < KP_COUNT(commands); i++)
        if (commands[i].summary)
            fprintf(to, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nkernelpace COMMAND --help lists its flags.\n", to);
}

static kp_status dispatch(cli_call *call, const char *name, kp_error *err)
{
    const char *names[KP_COUNT(commands) + 1] = {0};
    for (size_t i = 0; i < KP_COUNT(commands); i++) {
        call->command = &commands[i];
        if (kp_equal(name, commands[i].name))
            return commands[i].run(call, err);
        names[i] = commands[i].summary ? commands[i].name : NULL;
    }
    if (kp_equal(name, "--version"))
        puts("kernelpace " KERNELPACE_VERSION);
    else if (kp_equal(name, "--help") || kp_equal(name, "-h") || kp_equal(name, "help"))
        print_usage(stdout);
    else
        return kp_fail(err, KP_INVALID, "there is no command \"%s\"; the nearest is \"%s\"", name,
                       kp_word_nearest(name, names));
    return KP_OK;
}

/* If a standard stream were closed, the next file that we open would take its place. */
static void fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    fill_standard_streams();
    kp_arena arena = {0};
    kp_error err;
    cli_call call = {.args = argv + 2, .arena = &arena};
    kp_status status = dispatch(&call, argv[1], &err);
    if (status == KP_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = kp_fail_errno(&err, "cannot write the output");
    if (status != KP_OK && kp_log_is_json())
        kp_log(KP_LOG_ERROR, (kp_log_subject){0}, "%s", err.message);
    else if (status != KP_OK)
        fprintf(stderr, "kernelpace: %s\n", kp_printable(&arena, kp_str_of(err.message), true));
    kp_arena_free(&arena);

    static const int by_conclusion[] = {[KP_PASS] = EXIT_PASS,
                                        [KP_NEUTRAL] = EXIT_PASS,
                                        [KP_INCOMPLETE] = EXIT_COULD_NOT,
                                        [KP_FAIL] = EXIT_VERDICT_FAILS};
    if (status == KP_OK)
        return by_conclusion[call.conclusion];
    if (status == KP_CANCELLED)
        signals_release();
    bool bad_input = status == KP_INVALID || status == KP_NOT_FOUND || status == KP_CONFLICT;
    return bad_input ? EXIT_BAD_INPUT : EXIT_COULD_NOT;
}
