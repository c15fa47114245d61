#include "cli/commands/init/plan.h"

#include "core/base/file.h"
#include "core/base/json_write.h"
#include "runner/sandbox/child.h"

#include <string.h>

extern const kp_embedded_file init_files[];

void plan_build(plan *self, const char *format, ...)
{
    kp_buf line = {.arena = self->arena};
    va_list args;
    va_start(args, format);
    kp_buf_vprintf(&line, format, args);
    va_end(args);
    *KP_PUSH(self->arena, &self->build) = kp_buf_text(&line);
}

void plan_add_suite(plan *self, plan_suite suite)
{
    for (size_t i = 0; suite.name && i < self->suites.count; i++)
        if (kp_equal(self->suites.items[i].name, suite.name))
            suite.name = kp_sprintf(self->arena, "%s-%zu", suite.name, self->suites.count + 1);
    *KP_PUSH(self->arena, &self->suites) = suite;
}

void plan_add_file(plan *self, const char *path, const char *template_name, const char *value)
{
    static const char mark[] = "@VALUE@";
    kp_buf text = {.arena = self->arena};
    const char *rest = kp_embedded_find(init_files, template_name).data;
    for (const char *at; (at = strstr(rest, mark)); rest = at + strlen(mark)) {
        kp_buf_append(&text, (kp_str){rest, (size_t)(at - rest)});
        kp_buf_puts(&text, value);
    }
    kp_buf_puts(&text, rest);
    *KP_PUSH(self->arena, &self->files) = (plan_file){path, kp_buf_str(&text)};
}

void plan_found(plan *self, const char *tool_title, const kp_strings *files)
{
    for (size_t i = 0; i < files->count; i++)
        *KP_PUSH(self->arena, &self->benchmark_files) = files->items[i];
    size_t more = files->count - 1;
    const char *others =
        more ? kp_sprintf(self->arena, " and %zu more file%s", more, more == 1 ? "" : "s") : "";
    *KP_PUSH(self->arena, &self->found) =
        kp_sprintf(self->arena, "benchmarks for %s in %s%s", tool_title, files->items[0], others);
}

void plan_need_program(plan *self, const char *name)
{
    *KP_PUSH(self->arena, &self->needs) =
        (plan_need){kp_sprintf(self->arena, "command -v %s", name),
                    kp_sprintf(self->arena, "The build needs %s, which is not on the PATH.", name)};
}

const char *plan_word(const plan *self, const char *text)
{
    return search_first(self->arena, "^[a-z0-9_./+=-]+$", text, 0) ? text
                                                                   : child_quote(self->arena, text);
}

/* JSON's strings are YAML's too. */
static const char *scalar(kp_arena *arena, const char *text)
{
    if (!search_first(arena, "^[^a-z._/]|: | #|[: ]$|^(null|true|false)$", text, 0))
        return text;
    kp_writer quoted = kp_writer_new(arena);
    kp_write_string(&quoted, NULL, text);
    return kp_buf_text(&quoted.text);
}

static void write_suite(kp_buf *text, const plan_suite *suite)
{
    if (suite->comment)
        kp_buf_printf(text, "  # %s\n", suite->comment);
    if (suite->each)
        kp_buf_printf(text, "  - each: %s\n", scalar(text->arena, suite->each));
    else
        kp_buf_printf(text, "  - name: %s\n    run: %s\n", scalar(text->arena, suite->name),
                      scalar(text->arena, suite->run));
    kp_buf_printf(text, "    tool: %s\n", suite->tool);
    if (suite->may_use_gpu)
        kp_buf_puts(text, "    # instruments: [gpu_time]   # The GPU's own time, in place of the "
                          "wall clock's.\n");
}

kp_str plan_config(const plan *self)
{
    kp_buf text = {.arena = self->arena};
    kp_buf_puts(&text,
                "# How kernelpace builds and measures a commit. Commands run at the top of a "
                "clean checkout.\nbuild: |\n");
    for (size_t i = 0; i < self->build.count; i++)
        kp_buf_printf(&text, "  %s\n", self->build.items[i]);
    if (self->build_timeout)
        kp_buf_printf(&text, "build_timeout: %s\n", self->build_timeout);
    if (self->files.count) {
        const char *path = self->files.items[0].path;
        kp_buf_printf(&text,
                      "\n# Both sides use the head's copy, so older commits can be measured too.\n"
                      "overlay: [%s]\n",
                      kp_after(path, FIRST_FOLDER) ? FIRST_FOLDER : path);
    }
    if (self->ignore_paths.count)
        kp_buf_puts(&text,
                    "\n# A change to only these is neither built nor measured.\nignore_paths:\n");
    for (size_t i = 0; i < self->ignore_paths.count; i++)
        kp_buf_printf(&text, "  - %s\n", scalar(self->arena, self->ignore_paths.items[i]));
    kp_buf_puts(&text, "\nsuites:\n");
    for (size_t i = 0; i < self->suites.count; i++)
        write_suite(&text, &self->suites.items[i]);
    kp_buf_puts(&text, "\n# threshold: 2%   # A smaller change is not reported.\n"
                       "# budget: 15m     # The measuring time for one report.\n");
    return kp_buf_str(&text);
}
