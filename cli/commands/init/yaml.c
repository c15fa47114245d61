/* Writes a plan as kernelpace.yml. */
#include "cli/commands/init/plan.h"

#include "core/base/json_write.h"

#include <string.h>

enum { MOST_FILES_LISTED = 20 };

/* JSON's strings are YAML's too. */
static const char *scalar(kp_arena *arena, const char *text)
{
    if (!search_first(arena, "^[^a-z._/]|: | #|[: ]$|^(null|true|false)$", text, 0))
        return text;
    kp_writer quoted = kp_writer_new(arena);
    kp_write_string(&quoted, NULL, text);
    return kp_buf_text(&quoted.text);
}

static void write_comment(kp_buf *text, const char *indent, const char *comment)
{
    kp_buf_printf(text, "%s# %s\n", indent, kp_printable(text->arena, kp_str_of(comment), false));
}

static void write_run(kp_buf *text, const char *run)
{
    if (!strchr(run, '\n')) {
        kp_buf_printf(text, "    run: %s\n", scalar(text->arena, run));
        return;
    }
    kp_buf_puts(text, "    run: |\n");
    char *rest = kp_strdup(text->arena, run);
    for (const char *line; (line = strsep(&rest, "\n"));)
        kp_buf_printf(text, "      %s\n", line);
}

static void write_suite(kp_buf *text, const plan_suite *suite)
{
    if (suite->comment)
        write_comment(text, "  ", suite->comment);
    if (suite->each) {
        kp_buf_printf(text, "  - each: %s\n", scalar(text->arena, suite->each));
    } else {
        kp_buf_printf(text, "  - name: %s\n", scalar(text->arena, suite->name));
        write_run(text, suite->run);
    }
    kp_buf_printf(text, "    tool: %s\n", suite->tool);
    if (suite->columns)
        kp_buf_printf(text, "    columns: %s\n", suite->columns);
    if (suite->timeout)
        kp_buf_printf(text, "    timeout: %s\n", suite->timeout);
    if (suite->instruments)
        kp_buf_printf(text, "    instruments: [%s]%s\n", suite->instruments,
                      suite->may_use_gpu ? "   # gpu_time is the GPU's own time." : "");
    else if (suite->may_use_gpu)
        kp_buf_puts(text, "    # instruments: [gpu_time]   # The GPU's own time, in place of the "
                          "wall clock's.\n");
}

static void write_build(kp_buf *text, const plan *self)
{
    if (self->download) {
        write_comment(
            text, "",
            kp_sprintf(self->arena, "The build may need the network, as %s.", self->download));
        write_comment(text, "", "To allow that on a runner: " PLAN_ALLOW_NETWORK);
    }
    kp_buf_puts(text, "build: |\n");
    for (size_t i = 0; i < self->build.count; i++)
        kp_buf_printf(text, "  %s\n", self->build.items[i]);
    if (self->build_timeout)
        kp_buf_printf(text, "build_timeout: %s\n", self->build_timeout);
}

static void write_overlay(kp_buf *text, const plan *self)
{
    const char *path = self->pinned.path;
    if (path)
        kp_buf_printf(
            text, "\nbenchmark_repositories:\n  - url: %s\n    commit: \"%s\"\n    path: %s\n",
            scalar(self->arena, self->pinned.url), self->pinned.commit, scalar(self->arena, path));
    else if (self->files.count)
        path = self->files.items[0].path;
    if (path)
        kp_buf_printf(text,
                      "\n# Both sides use the head's copy, so older commits can be measured too.\n"
                      "overlay: [%s]\n",
                      kp_after(path, FIRST_FOLDER) ? FIRST_FOLDER : path);
}

static void write_omissions(kp_buf *text, const plan *self)
{
    for (size_t i = 0; i < self->left_out.count; i++) {
        const plan_omission *kind = &self->left_out.items[i];
        kp_buf_putc(text, '\n');
        write_comment(text, "", kp_sprintf(self->arena, "Left out are %s:", kind->what));
        for (size_t j = 0; j < kind->files.count && j < MOST_FILES_LISTED; j++)
            write_comment(text, "", kp_sprintf(self->arena, "  %s", kind->files.items[j]));
        if (kind->files.count > MOST_FILES_LISTED)
            kp_buf_printf(text, "#   and %zu more\n", kind->files.count - MOST_FILES_LISTED);
    }
}

kp_str plan_config(const plan *self)
{
    kp_buf text = {.arena = self->arena};
    kp_buf_puts(&text,
                "# How kernelpace builds and measures a commit. Commands run at the top of a "
                "clean checkout.\n");
    write_build(&text, self);
    write_overlay(&text, self);
    if (self->ignore_paths.count)
        kp_buf_puts(&text,
                    "\n# A change to only these is neither built nor measured.\nignore_paths:\n");
    for (size_t i = 0; i < self->ignore_paths.count; i++)
        kp_buf_printf(&text, "  - %s\n", scalar(self->arena, self->ignore_paths.items[i]));
    kp_buf_puts(&text, "\nsuites:\n");
    for (size_t i = 0; i < self->suites.count; i++)
        write_suite(&text, &self->suites.items[i]);
    write_omissions(&text, self);
    kp_buf_puts(&text, "\n# threshold: 2%   # A smaller change is not reported.\n");
    if (self->budget)
        kp_buf_printf(&text, "budget: %s\n", self->budget);
    else
        kp_buf_puts(&text, "# budget: 15m     # The measuring time for one report.\n");
    return kp_buf_str(&text);
}
