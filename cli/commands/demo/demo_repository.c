#include "cli/commands/demo/demo_repository.h"

#include "core/base/file.h"
#include "runner/git/repo.h"

#include <string.h>

/* kernels/demo/history.txt, which explains its own format, and each file that it names. */
extern const kp_embedded_file demo_files[];

typedef struct {
    bool on_pull;
    repo_change change;
} planned_commit;

typedef KP_LIST(planned_commit) planned_commits;

static kp_status read_line(planned_commits *plan, kp_arena *arena, char *line, kp_error *err)
{
    const char *on_main = kp_after(line, "commit main "), *on_pull = kp_after(line, "commit pull ");
    if (on_main || on_pull) {
        *KP_PUSH(arena, plan) = (planned_commit){on_pull, {.message = on_pull ? on_pull : on_main}};
        return KP_OK;
    }
    if (*line != ' ')
        return KP_OK;
    char *rest;
    const char *path = strtok_r(line, " ", &rest), *source = strtok_r(NULL, " ", &rest);
    kp_str contents = source ? kp_embedded_find(demo_files, source) : (kp_str){0};
    if (!contents.data || plan->count == 0)
        return kp_fail(err, KP_FAILED, "the demo's history is broken at \"%s\"", line);
    *KP_PUSH(arena, &plan->items[plan->count - 1].change.files) = (repo_file){path, contents};
    return KP_OK;
}

kp_status demo_repository_make(demo_repository *out, kp_arena *arena, const char *path,
                               kp_error *err)
{
    planned_commits plan = {0};
    char *history = kp_str_copy(arena, kp_embedded_find(demo_files, "demo/history.txt")), *rest;
    for (char *line = strtok_r(history, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        KP_TRY(read_line(&plan, arena, line, err));

    repo *made;
    KP_TRY(repo_open_bare(&made, arena, path, err));
    *out = (demo_repository){.path = path};
    for (size_t i = 0; i < plan.count; i++) {
        bool on_pull = plan.items[i].on_pull;
        repo_change *change = &plan.items[i].change;
        change->ref = on_pull ? "refs/heads/" DEMO_PULL_BRANCH : "refs/heads/main";
        change->parent = on_pull && out->pull_head ? out->pull_head : out->main_tip;
        KP_TRY(repo_add_commit(on_pull ? &out->pull_head : &out->main_tip, made, change, err));
    }
    return repo_set_ref(made, "refs/pull/1/head", out->pull_head, err);
}
