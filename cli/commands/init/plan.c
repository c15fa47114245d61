#include "cli/commands/init/plan.h"

#include "core/base/file.h"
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

const char *plan_name_files(const plan *self, const kp_strings *files)
{
    size_t more = files->count - 1;
    return more ? kp_sprintf(self->arena, "%s and %zu more file%s", files->items[0], more,
                             more == 1 ? "" : "s")
                : files->items[0];
}

void plan_found(plan *self, const char *tool_title, const kp_strings *files)
{
    for (size_t i = 0; i < files->count; i++)
        *KP_PUSH(self->arena, &self->benchmark_files) = files->items[i];
    *KP_PUSH(self->arena, &self->found) = kp_sprintf(self->arena, "benchmarks for %s in %s",
                                                     tool_title, plan_name_files(self, files));
}

void plan_leave_out(plan *self, const char *what, const char *path)
{
    if (strings_have(&self->benchmark_files, path))
        return;
    plan_omission *kind = NULL;
    for (size_t i = 0; i < self->left_out.count; i++) {
        if (strings_have(&self->left_out.items[i].files, path))
            return;
        if (kp_equal(self->left_out.items[i].what, what))
            kind = &self->left_out.items[i];
    }
    if (!kind)
        kind = KP_PUSH(self->arena, &self->left_out);
    kind->what = what;
    *KP_PUSH(self->arena, &kind->files) = path;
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

const char *plan_path(const plan *self, const char *path)
{
    return plan_word(self, *path == '-' ? kp_sprintf(self->arena, "./%s", path) : path);
}
