#include "cli/command.h"
#include "cli/commands/init/plan.h"
#include "cli/terminal.h"
#include "core/base/file.h"
#include "core/config/config.h"
#include "runner/sandbox/child.h"

#include <stdio.h>

enum { CHECK_TIMEOUT_MS = 30000 };

/* A language's own manifest comes first, since a Makefile or CMake often only serves it. */
static const recipe *const recipes[] = {&recipe_python, &recipe_cargo,   &recipe_go,
                                        &recipe_ggml,   &recipe_cmake,   &recipe_meson,
                                        &recipe_make,   &recipe_plain_c, &recipe_plain_python};

#define BY_HAND                                                   \
    "Write " KP_CONFIG_FILE " by hand; this times any command:\n" \
    "  suites:\n    - {name: mine, run: ./my-program, tool: process}"

/* One file has one build, so what another recipe would run is left out. */
static void leave_out_other(plan *out, const plan *other, const recipe *by)
{
    const char *what =
        kp_sprintf(out->arena, "benchmarks that need another build, as %s", by->name);
    for (size_t i = 0; i < other->benchmark_files.count; i++)
        plan_leave_out(out, what, other->benchmark_files.items[i]);
    for (size_t i = 0; i < other->left_out.count; i++)
        for (size_t j = 0; j < other->left_out.items[i].files.count; j++)
            plan_leave_out(out, other->left_out.items[i].what,
                           other->left_out.items[i].files.items[j]);
}

/* The first recipe that finds benchmarks, else the first that fits. Only Python can use another
 * repository's benchmarks, since nothing says how compiled ones would get each side's code. */
static const recipe *use_recipes(plan *out, const project *in)
{
    plan tried[KP_COUNT(recipes)] = {0};
    size_t chosen = KP_COUNT(recipes);
    bool has_read_python = false;
    for (size_t i = 0; i < KP_COUNT(recipes); i++) {
        bool is_python = recipes[i]->use_benchmarks == recipe_python.use_benchmarks;
        if ((is_python ? has_read_python : in->pinned.url != NULL) || !recipes[i]->fits(in))
            continue;
        has_read_python |= is_python;
        tried[i].arena = in->arena;
        recipes[i]->use_benchmarks(&tried[i], in);
        if (chosen == KP_COUNT(recipes) || (tried[i].suites.count && !tried[chosen].suites.count))
            chosen = i;
    }
    if (chosen == KP_COUNT(recipes))
        return NULL;
    *out = tried[chosen];
    for (size_t i = 0; i < KP_COUNT(recipes); i++)
        if (i != chosen)
            leave_out_other(out, &tried[i], recipes[i]);
    return recipes[chosen];
}

static const char *describe_omissions(const plan *made, const char *verb)
{
    kp_buf lines = {.arena = made->arena};
    for (size_t i = 0; i < made->left_out.count; i++)
        kp_buf_printf(&lines, "%s %s: %s\n", verb, made->left_out.items[i].what,
                      plan_name_files(made, &made->left_out.items[i].files));
    return kp_printable(made->arena, kp_buf_str(&lines), true);
}

static bool runs_pinned(const plan *made, const project *in)
{
    for (size_t i = 0; i < made->benchmark_files.count; i++)
        if (*project_top_of(in, made->benchmark_files.items[i]))
            return true;
    return false;
}

static kp_status make_plan(plan *out, const recipe **out_recipe, const project *in, kp_error *err)
{
    *out = (plan){.arena = in->arena};
    *out_recipe = use_recipes(out, in);
    plan_find_signs(out, in);
    if (in->pinned.url ? !runs_pinned(out, in) : !out->suites.count && out->left_out.count)
        return kp_fail(err, KP_INVALID,
                       "%s has no benchmarks that init can run, so it wrote nothing.\n%s" BY_HAND,
                       in->pinned.url ? in->pinned.url : in->folder,
                       describe_omissions(out, "It saw"));
    if (!*out_recipe)
        return kp_fail(
            err, KP_INVALID,
            "%s has no CMake, Make, Meson, Cargo, Go or Python project at its top, and no "
            "C, C++, CUDA or Python source. " BY_HAND,
            in->folder);
    if (out->suites.count == 0)
        (*out_recipe)->add_first_benchmark(out, in);
    out->pinned = in->pinned;
    plan_ignore_paths(out, in);
    plan_network(out, in);
    return KP_OK;
}

static void say(kp_arena *arena, const char *line)
{
    puts(kp_printable(arena, kp_str_of(line), false));
}

static kp_status write_file(const project *in, plan_file file, kp_error *err)
{
    const char *path = kp_sprintf(in->arena, "%s%s", in->folder, file.path), *folder;
    KP_TRY(kp_folder_make(&folder, in->arena, path_folder(in->arena, path), 0755, err));
    KP_TRY(kp_file_write(path, file.contents, 0644, err));
    printf("Wrote %s\n", file.path);
    return KP_OK;
}

/* By now a first benchmark may be the user's work, so not even --force replaces it. */
static kp_status write_files(const plan *made, const project *in, kp_str config, kp_error *err)
{
    for (size_t i = 0; i < made->files.count; i++) {
        plan_file file = made->files.items[i];
        if (kp_file_exists(kp_sprintf(in->arena, "%s%s", in->folder, file.path)))
            printf("Kept %s\n", file.path);
        else
            KP_TRY(write_file(in, file, err));
    }
    return write_file(in, (plan_file){KP_CONFIG_FILE, config}, err);
}

static void check_needs(const plan *made)
{
    kp_properties env = child_environment(made->arena);
    for (size_t i = 0; i < made->needs.count; i++) {
        child *process;
        kp_error why;
        child_spec spec = {.command = made->needs.items[i].check, .dir = "/", .env = &env};
        if (child_start(&process, made->arena, &spec, &why) == KP_OK &&
            child_wait(process, CHECK_TIMEOUT_MS, &why) == KP_FAILED)
            say(made->arena, made->needs.items[i].advice);
    }
}

/* `compare` takes the working tree without its ignored files, and needs a commit. */
static void say_what_is_next(const plan *made, const project *in)
{
    for (size_t i = 0; i < made->files.count; i++)
        if (repo_ignores(in->git, made->files.items[i].path))
            printf("Git ignores %s, so add it with git add --force.\n", made->files.items[i].path);
    for (size_t i = 0; i < made->notes.count; i++)
        say(made->arena, made->notes.items[i]);
    if (made->download) {
        say(made->arena,
            kp_sprintf(made->arena, "The build may need the network, as %s.", made->download));
        puts("It has that under compare. To allow it on a runner: " PLAN_ALLOW_NETWORK);
    }
    check_needs(made);
    repo_revision head;
    kp_error none;
    bool has_commit = repo_resolve(&head, in->git, "HEAD", &none) == KP_OK;
    printf(
        "\nNext, %scompare your working tree with your last commit:\n\n  kernelpace compare HEAD\n",
        has_commit ? "" : "make a commit, and ");
}

kp_status cli_init(cli_call *call, kp_error *err)
{
    kp_arena *arena = call->arena;
    const char *dir = ".", *benchmarks = NULL;
    bool force = false, dry_run = false;
    const cli_flag flags[] = {
        {"--repo", "DIR", "The repository (default: this folder's)", .value = &dir},
        {"--benchmarks", "URL", "Another repository, which has the benchmarks",
         .value = &benchmarks},
        {"--force", .help = "Replace an existing " KP_CONFIG_FILE, .given = &force},
        {"--dry-run", .help = "Print the " KP_CONFIG_FILE ", and write nothing", .given = &dry_run},
        {0},
    };
    project in;
    KP_TRY(cli_parse(call, flags, 0, 0, err));
    KP_TRY(project_open(&in, arena, dir, err));
    if (!force && !dry_run && kp_file_exists(kp_sprintf(arena, "%s" KP_CONFIG_FILE, in.folder)))
        return kp_fail(err, KP_CONFLICT,
                       "%s" KP_CONFIG_FILE
                       " exists; --dry-run shows a new one, and --force replaces it",
                       in.folder);
    if (benchmarks)
        KP_TRY(project_pin(&in, benchmarks, err));

    plan made;
    const recipe *chosen;
    KP_TRY(make_plan(&made, &chosen, &in, err));
    kp_str config = plan_config(&made);
    if (dry_run) {
        terminal_print(config);
        return KP_OK;
    }
    printf("Found %s%s\n", chosen->name, made.found.count ? "" : ", and no benchmarks");
    for (size_t i = 0; i < made.found.count; i++)
        say(arena, kp_sprintf(arena, "Found %s", made.found.items[i]));
    fputs(describe_omissions(&made, "Left out"), stdout);
    if (benchmarks)
        say(arena, kp_sprintf(arena, "Pinned %s at %.12s", in.pinned.url, in.pinned.commit));
    KP_TRY(write_files(&made, &in, config, err));
    if (made.files.count)
        printf("%s is only an example; make it call your own code.\n", made.files.items[0].path);
    say_what_is_next(&made, &in);
    return KP_OK;
}
