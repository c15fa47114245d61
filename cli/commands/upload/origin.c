#include "cli/commands/upload/origin.h"

#include "cli/settings.h"
#include "cli/terminal.h"
#include "core/base/crypto.h"
#include "core/base/file.h"
#include "core/config/config.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_ANCESTORS = 1000, CHANGE_LIMIT_BYTES = 16 << 20 };

typedef struct {
    origin *found;
    kp_arena *arena;
    const origin_flags *flags;
    const ci_job *ci;
    repo *git; /* NULL if there is none. */
} finder;

/* Only its id is set if the repository lacks it, and then `*out_tree` is NULL. */
static kp_commit read_commit(const char **out_tree, const finder *f, const char *sha)
{
    kp_commit commit;
    kp_error missing;
    if (f->git && repo_commit(&commit, out_tree, f->git, sha, &missing) == KP_OK)
        return commit;
    *out_tree = NULL;
    return (kp_commit){.sha = sha};
}

static kp_status resolve(repo_revision *out, const finder *f, const char *name, kp_error *err)
{
    *out = (repo_revision){.sha = name};
    if (kp_is_sha(name))
        return KP_OK;
    if (!f->git)
        return kp_fail(err, KP_INVALID, "without a git repository, give \"%s\" as its full id",
                       name);
    return repo_resolve(out, f->git, name, err);
}

/* A job that only collects other jobs' files has no checkout, and a container may not own it. */
static kp_status find_measured(repo_revision *out, finder *f, kp_error *err)
{
    const origin_flags *flags = f->flags;
    kp_status status =
        repo_open_user(&f->git, f->arena, flags->repo_dir ? flags->repo_dir : ".", err);
    if (status != KP_OK && flags->repo_dir)
        return status;
    if (status != KP_OK)
        f->git = NULL;
    if (status != KP_OK && status != KP_INVALID)
        terminal_note("Going on without git: %s.", err->message);
    if (flags->commit)
        return resolve(out, f, flags->commit, err);
    if (f->git && repo_resolve(out, f->git, "HEAD", err) == KP_OK)
        return KP_OK;
    *out = (repo_revision){.sha = f->ci->checkout};
    if (out->sha)
        return KP_OK;
    return kp_context(err, KP_INVALID, "give --commit and --branch, as git cannot name the commit");
}

/* A detached HEAD is on a branch if it is the tip of exactly one, here or at origin. */
static const char *branch_of(const finder *f, repo_revision revision)
{
    static const char *const prefixes[] = {"refs/heads/", "refs/remotes/origin/"};
    const char *only = NULL;
    bool several = false;
    for (size_t i = 0; f->git && i < KP_COUNT(prefixes); i++) {
        kp_strings names = repo_refs_at(f->git, prefixes[i], revision.sha);
        for (size_t j = 0; j < names.count; j++) {
            const char *name = names.items[j];
            if (kp_equal(revision.branch, i ? kp_sprintf(f->arena, "origin/%s", name) : name))
                return name;
            several |= only && !kp_equal(only, name);
            only = name;
        }
    }
    return several ? NULL : only;
}

/* The base of a pull request whose own head was measured. With none, the server looks for it. */
static const char *fork_point(const finder *f)
{
    const ci_job *ci = f->ci;
    const char *sha = ci->fork_point;
    kp_error unknown;
    if (sha || !ci->target)
        return sha;
    if (f->git && repo_merge_base(&sha, f->git, ci->target, ci->head, &unknown) == KP_OK)
        return sha;
    return ci->default_branch && kp_equal(ci->target_branch, ci->default_branch) ? NULL
                                                                                 : ci->target;
}

/* False if the measured commit is neither the pull request's head nor a merge of it. */
static bool place_in_pull(const finder *f)
{
    const ci_job *ci = f->ci;
    origin *found = f->found;
    const char *tree;
    kp_strings parents = read_commit(&tree, f, found->measured).parents;
    bool is_its_merge = ci->checkout_is_merge && kp_equal(found->measured, ci->checkout);
    if (kp_equal(found->measured, ci->head)) {
        found->base = fork_point(f);
    } else if (parents.count == 2 && (is_its_merge || kp_equal(parents.items[1], ci->head))) {
        /* The event's two commits may be older than those that were merged. */
        found->base = parents.items[0];
        found->commit.sha = parents.items[1];
    } else if (is_its_merge && ci->head) {
        found->base = ci->target;
        found->commit.sha = ci->head;
    } else {
        return false;
    }
    found->pull = ci->pull;
    found->branch = ci->branch;
    return true;
}

/* One push may bring several commits, of which only the last is measured. */
static const char *base_of_push(const finder *f)
{
    const char *previous = f->ci->previous_tip;
    kp_commits line = {0};
    if (!previous || kp_equal(previous, f->found->measured))
        return NULL;
    if (!f->git || !repo_ancestry(&line, f->git, f->found->measured, MOST_ANCESTORS))
        return previous;
    for (size_t i = 0; i < line.count; i++)
        if (kp_equal(line.items[i].sha, previous))
            return previous;
    return NULL; /* It was forced away. */
}

static kp_status place(const finder *f, repo_revision measured, kp_error *err)
{
    const ci_job *ci = f->ci;
    origin *found = f->found;
    found->commit.sha = found->measured = measured.sha;
    if (ci->pull && place_in_pull(f))
        return KP_OK;
    if (ci->pull && !f->flags->commit)
        return kp_fail(
            err, KP_INVALID,
            "the checkout, %.7s, is not known as the head of pull request %" PRId64
            " or as a merge of it; check out the one that was measured, or give --commit",
            measured.sha, ci->pull);
    if (ci->pull || !kp_equal(measured.sha, ci->checkout)) {
        found->branch = branch_of(f, measured);
        return KP_OK;
    }
    found->branch = ci->branch;
    found->base = ci->target ? ci->target : base_of_push(f);
    if (ci->tag)
        *KP_PUSH(f->arena, &found->tags) = ci->tag;
    return KP_OK;
}

static bool is_among(const char *path, const kp_strings *paths)
{
    struct stat one, other;
    for (size_t i = 0; stat(path, &one) == 0 && i < paths->count; i++)
        if (stat(paths->items[i], &other) == 0 && one.st_dev == other.st_dev &&
            one.st_ino == other.st_ino)
            return true;
    return false;
}

/* A line for each uncommitted file, with a hash of what it holds. */
static kp_str describe_changes(const finder *f, const kp_strings *result_paths)
{
    kp_buf lines = {.arena = f->arena};
    kp_strings changed = {0};
    kp_error err;
    if (repo_list_changes(&changed, f->git, &err) != KP_OK)
        terminal_note("Taking the checkout to be unchanged: %s.", err.message);
    for (size_t i = 0; i < changed.count; i++) {
        kp_arena scratch = {0};
        kp_str contents;
        const char *path = kp_sprintf(&scratch, "%s%s", repo_folder(f->git), changed.items[i]);
        if (kp_file_read(&contents, &scratch, path, CHANGE_LIMIT_BYTES, &err) != KP_OK)
            contents = kp_str_of("");
        if (!is_among(path, result_paths))
            kp_buf_printf(&lines, "%s\n%s\n", changed.items[i], kp_sha256(&scratch, contents));
        kp_arena_free(&scratch);
    }
    return kp_buf_str(&lines);
}

/* Results of uncommitted work must not replace the commit's own, so they get an id of their own.
 * In CI such changes are the build's doing, and the same for every commit. */
static void set_uncommitted_apart(const finder *f, const kp_strings *result_paths)
{
    origin *found = f->found;
    if (!f->git || f->flags->commit || f->ci->name || settings_variable("CI"))
        return;
    kp_str changes = describe_changes(f, result_paths);
    if (changes.size == 0)
        return;
    const char *parent = found->commit.sha;
    const char *hash =
        kp_sha256(f->arena, kp_str_of(kp_sprintf(f->arena, "%s\n%s", parent, changes.data)));
    found->commit =
        (kp_commit){.sha = kp_sprintf(f->arena, "%.40s", hash),
                    .subject = kp_sprintf(f->arena, "Uncommitted changes to %.7s", parent)};
    *KP_PUSH(f->arena, &found->commit.parents) = found->base = parent;
    found->branch = NULL;
    terminal_note("There are uncommitted changes, as in %.*s. The results are compared with %.7s's "
                  "and join no branch; --commit HEAD files them as its own.",
                  (int)strcspn(changes.data, "\n"), changes.data, parent);
}

static kp_status apply_flags(const finder *f, kp_error *err)
{
    const origin_flags *flags = f->flags;
    origin *found = f->found;
    if (flags->commit)
        found->commit.sha = found->measured;
    if (flags->branch)
        found->branch = flags->branch;
    if (flags->pull && (!kp_parse_int(&found->pull, flags->pull) || found->pull <= 0))
        return kp_fail(err, KP_INVALID, "--pull must be a pull request's number");
    /* The server may know a name that a shallow clone lacks. */
    repo_revision base;
    if (flags->base)
        found->base = resolve(&base, f, flags->base, err) == KP_OK ? base.sha : flags->base;
    return KP_OK;
}

static const char *read_config(const finder *f, const char *tree)
{
    kp_str text;
    kp_config config;
    kp_error err;
    kp_status status =
        repo_read_file(&text, f->git, tree, KP_CONFIG_FILE, KP_CONFIG_LIMIT_BYTES, &err);
    if (status == KP_OK && (status = kp_config_parse(&config, f->arena, text, &err)) == KP_OK)
        return text.data;
    if (status != KP_NOT_FOUND)
        terminal_note("Changes to this commit will be judged by the default thresholds: %s.",
                      err.message);
    return NULL;
}

static void add_history(const finder *f)
{
    origin *found = f->found;
    const char *tree, *sha = found->commit.sha;
    kp_commit commit = read_commit(&tree, f, sha);
    if (tree)
        found->commit = commit;
    const kp_strings *parents = &found->commit.parents;
    for (size_t i = 0; i < parents->count; i++)
        repo_ancestry(&found->ancestors, f->git, parents->items[i],
                      MOST_ANCESTORS / parents->count * (i + 1));
    if (found->base && kp_is_sha(found->base))
        repo_ancestry(&found->ancestors, f->git, found->base,
                      found->ancestors.count + MOST_ANCESTORS);
    /* A pull request sets neither tags nor policy. */
    if (!tree || found->pull)
        return;
    found->config = read_config(f, tree);
    kp_strings tags = repo_refs_at(f->git, "refs/tags/", sha);
    for (size_t i = 0; i < tags.count; i++)
        *KP_PUSH(f->arena, &found->tags) = tags.items[i];
}

bool origin_place(origin *out, kp_arena *arena, repo *git, repo_revision measured, bool is_named,
                  const ci_job *ci)
{
    *out = (origin){0};
    origin_flags flags = {.commit = is_named ? measured.sha : NULL};
    kp_error unplaced;
    return place(&(finder){out, arena, &flags, ci, git}, measured, &unplaced) == KP_OK;
}

kp_status origin_find(origin *out, kp_arena *arena, const origin_flags *flags, const ci_job *ci,
                      const kp_strings *result_paths, kp_error *err)
{
    *out = (origin){0};
    finder f = {out, arena, flags, ci, NULL};
    repo_revision measured;
    KP_TRY(find_measured(&measured, &f, err));
    KP_TRY(place(&f, measured, err));
    set_uncommitted_apart(&f, result_paths);
    KP_TRY(apply_flags(&f, err));
    if (f.git)
        add_history(&f);
    return KP_OK;
}
