#include "runner/workspace/submodules.h"

#include "core/base/crypto.h"
#include "core/base/file.h"
#include "core/base/map.h"
#include "core/config/config.h"
#include "runner/git/gitmodules.h"
#include "runner/git/grafts.h"
#include "runner/git/lfs.h"
#include "runner/git/reach.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SUBMODULES = 1000, MOST_LEVELS = 10 };

typedef struct {
    remote project;
    repo *objects;
    const char *work_dir;
    bool is_local;
    kp_map trusted_urls; /* Those of the base's submodules, at any depth. */

    /* Of the side at hand. */
    kp_run *run;
    bool untrusted;
    size_t submodules;
} filler;

/* The project, or one of its submodules. */
typedef struct {
    remote from;
    repo *clone;       /* The user's own; may be NULL. */
    bool working_tree; /* Its files count as they are now, not as they were committed. */
    unsigned depth;
} level;

static kp_status fill(const char **tree, filler *f, const level *at, kp_error *err);

/* Passes on the status of getting at objects, whose failure says nothing of the commit. */
static kp_status reaching(const filler *f, kp_status status)
{
    f->run->unavailable |= status != KP_OK;
    return status;
}

static const char *folder_for(const filler *f, const char *key)
{
    kp_arena *arena = f->project.arena;
    return kp_sprintf(arena, "%s/submodules/%.16s.git", f->work_dir,
                      kp_sha256(arena, kp_str_of(key)));
}

/* Leaves in `wanted` what `holder`, which may be NULL, does not have either. */
static kp_status take_lfs(repo_pointers *wanted, const filler *f, const repo *holder, kp_error *err)
{
    size_t left = 0;
    for (size_t i = 0; i < wanted->count; i++) {
        const repo_pointer *each = &wanted->items[i];
        if (repo_find_lfs(f->objects, each))
            continue;
        KP_TRY(observer_check(f->project.watcher, err));
        kp_status status = holder ? repo_import_lfs(f->objects, holder, each, err) : KP_NOT_FOUND;
        if (status == KP_NOT_FOUND)
            wanted->items[left++] = *each;
        else
            KP_TRY(status);
    }
    wanted->count = left;
    return KP_OK;
}

/* git-lfs works in an empty repository, where it finds no .lfsconfig to send it elsewhere. */
static kp_status download_lfs(repo_pointers *wanted, const filler *f, const remote *from,
                              kp_error *err)
{
    const char *folder = kp_sprintf(from->arena, "%s/lfs.git", f->work_dir), *commit;
    repo *scratch;
    observer_note(from->watcher, "fetching %zu LFS file%s from %s", wanted->count,
                  wanted->count == 1 ? "" : "s", from->place.text);
    KP_TRY(kp_file_remove(folder, err));
    KP_TRY(repo_open_bare(&scratch, from->arena, folder, err));
    KP_TRY(repo_commit_pointers(&commit, scratch, wanted, err));
    kp_error why;
    kp_status status = remote_fetch_lfs(from, folder, commit, &why);
    KP_TRY(take_lfs(wanted, f, scratch, err));
    KP_TRY(kp_file_remove(folder, err));
    if (status == KP_OK || (status == KP_FAILED && wanted->count == 0))
        return KP_OK;
    *err = why;
    status = reaching(f, status);
    return status == KP_FAILED ? kp_context(err, status, "%s", wanted->items[0].path) : status;
}

static kp_status graft_lfs(repo_grafts *grafts, const filler *f, const level *at, const char *tree,
                           kp_error *err)
{
    kp_arena *arena = at->from.arena;
    const address *place = &at->from.place;
    repo_pointers all, wanted = {0};
    KP_TRY(repo_list_pointers(&all, f->objects, tree, err));
    for (size_t i = 0; i < all.count; i++)
        *KP_PUSH(arena, &wanted) = all.items[i];
    KP_TRY(take_lfs(&wanted, f, at->clone, err));
    if (wanted.count && place->scheme)
        KP_TRY(download_lfs(&wanted, f, &at->from, err));
    else if (wanted.count)
        KP_TRY(take_lfs(&wanted, f, repo_open_at(arena, place->text), err));
    if (wanted.count)
        return kp_fail(err, KP_FAILED, "%s: %s does not have this LFS file's contents",
                       wanted.items[0].path, place->text);
    for (size_t i = 0; i < all.count; i++)
        *KP_PUSH(arena, grafts) =
            (repo_graft){all.items[i].path, repo_find_lfs(f->objects, &all.items[i])};
    return KP_OK;
}

/* A project that is itself a path may name the repositories in its parent folder. */
static bool is_beside_project(const filler *f, const char *path)
{
    char folder[PATH_MAX], real[PATH_MAX];
    if (f->project.place.scheme || !realpath(f->project.place.text, folder) || *path != '/' ||
        !realpath(path, real))
        return false;
    strrchr(folder, '/')[1] = '\0';
    return kp_after(real, folder);
}

static kp_status find_address(address *out, const filler *f, const level *parent,
                              const repo_submodule *submodule, kp_error *err)
{
    kp_arena *arena = f->project.arena;
    const address *home = &f->project.place;
    const char *url = NULL;
    if (parent->clone && submodule->name)
        url = repo_setting(parent->clone, kp_sprintf(arena, "submodule.%s.url", submodule->name));
    if (!url && !(url = submodule->url))
        return kp_fail(err, KP_FAILED, ".gitmodules gives no url for it");
    KP_TRY(address_resolve(out, arena, &parent->from.place, url, err));
    if (!out->scheme && !f->is_local &&
        (parent->from.place.scheme || !is_beside_project(f, out->text)))
        return kp_fail(err, KP_FAILED,
                       "%s is a path on the runner, and no repository beside the project's own",
                       out->text);
    /* The way by which the project came serves its neighbours too. */
    if (kp_equal(out->scheme, "ssh") && kp_equal(home->scheme, "https") && !f->is_local &&
        kp_equal(out->host, home->host) && !credentials_find(f->project.known, out))
        return address_parse(
            out, arena,
            kp_sprintf(arena, "https://%s/%s", out->host, out->path + (*out->path == '/')), err);
    return KP_OK;
}

static kp_status import_commit(const char **out_tree, const filler *f, repo *from, const char *sha,
                               kp_error *err)
{
    kp_commit commit;
    KP_TRY(repo_commit(&commit, out_tree, from, sha, err));
    return repo_import_tree(f->objects, from, *out_tree, err);
}

static kp_status import_working_tree(const char **out_tree, const filler *f, const level *at,
                                     const char *sha, kp_error *err)
{
    repo *scratch;
    kp_commit commit;
    const char *committed;
    KP_TRY(repo_open_bare(&scratch, at->from.arena, folder_for(f, "snapshots"), err));
    KP_TRY(repo_borrow(scratch, at->clone, err));
    KP_TRY(repo_snapshot(out_tree, scratch, at->clone, err));
    if (repo_commit(&commit, &committed, scratch, sha, err) != KP_OK ||
        !kp_equal(committed, *out_tree))
        f->run->dirty = true;
    return repo_import_tree(f->objects, scratch, *out_tree, err);
}

static kp_status import_from_remote(const char **out_tree, const filler *f, const remote *from,
                                    const char *sha, kp_error *err)
{
    const char *folder = folder_for(f, from->place.text);
    repo *mirror;
    repo_revision found;
    KP_TRY(repo_open_bare(&mirror, from->arena, folder, err));
    if (import_commit(out_tree, f, mirror, sha, err) == KP_OK)
        return KP_OK;
    observer_note(from->watcher, "fetching %s", from->place.text);
    KP_TRY(reaching(f, remote_fetch_commit(from, folder, sha, err)));
    if (repo_resolve(&found, mirror, sha, err) != KP_OK)
        return kp_fail(err, KP_FAILED, "%s has no commit %s; was it pushed?", from->place.text,
                       sha);
    return import_commit(out_tree, f, mirror, sha, err);
}

/* Where a user's clone came from, or else the clone itself. */
static address origin_of(kp_arena *arena, const repo *clone)
{
    const char *url = repo_origin(clone), *folder = repo_folder(clone);
    address own = {.text = folder, .path = folder}, origin;
    kp_error ignored;
    return url && address_resolve(&origin, arena, &own, url, &ignored) == KP_OK ? origin : own;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_LEVELS bounds it. */
static kp_status fill_submodule(const char **out_tree, filler *f, const level *parent,
                                const repo_submodule *submodule, kp_error *err)
{
    level at = {.from = f->project, .depth = parent->depth + 1};
    if (++f->submodules > MOST_SUBMODULES || at.depth > MOST_LEVELS)
        return kp_fail(err, KP_FAILED, "a commit may have %d submodules, nested %d deep",
                       MOST_SUBMODULES, MOST_LEVELS);
    if (parent->clone)
        at.clone = repo_open_submodule(&at.working_tree, parent->clone, submodule);
    at.working_tree = at.working_tree && parent->working_tree;
    if (at.clone)
        at.from.place = origin_of(at.from.arena, at.clone);

    if (at.working_tree) {
        KP_TRY(import_working_tree(out_tree, f, &at, submodule->commit, err));
    } else if (!at.clone || import_commit(out_tree, f, at.clone, submodule->commit, err) != KP_OK) {
        KP_TRY(find_address(&at.from.place, f, parent, submodule, err));
        if (f->untrusted && !kp_map_get(&f->trusted_urls, at.from.place.text))
            return kp_fail(err, KP_FAILED,
                           "a fork gets only the submodules that its base has, and %s is not one; "
                           "push the change to a branch of the project",
                           at.from.place.text);
        KP_TRY(import_from_remote(out_tree, f, &at.from, submodule->commit, err));
    }
    return fill(out_tree, f, &at, err);
}

/* All at once, so that one which fails does not hide the rest. */
static void trust(filler *f, const level *at, const repo_submodules *submodules)
{
    for (size_t i = 0; i < submodules->count; i++) {
        address place;
        kp_error ignored;
        if (!submodules->items[i].inactive &&
            find_address(&place, f, at, &submodules->items[i], &ignored) == KP_OK)
            kp_map_put(&f->trusted_urls, f->project.arena, place.text, f);
    }
}

static bool is_left_out(const level *at, const repo_submodule *submodule)
{
    if (submodule->inactive)
        observer_note(at->from.watcher, "the submodule %s has update = none, and stays empty",
                      submodule->path);
    return submodule->inactive;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_LEVELS bounds it. */
static kp_status fill(const char **tree, filler *f, const level *at, kp_error *err)
{
    repo_grafts grafts = {0};
    repo_submodules submodules;
    KP_TRY(observer_check(at->from.watcher, err));
    KP_TRY(reaching(f, repo_list_submodules(&submodules, f->objects, *tree, err)));
    if (!f->untrusted)
        trust(f, at, &submodules);
    for (size_t i = 0; i < submodules.count; i++) {
        repo_graft graft = {.path = submodules.items[i].path};
        if (is_left_out(at, &submodules.items[i]))
            continue;
        kp_status status = fill_submodule(&graft.id, f, at, &submodules.items[i], err);
        if (status != KP_OK)
            return kp_context(err, status == KP_INVALID ? KP_FAILED : status, "the submodule %s",
                              graft.path);
        *KP_PUSH(at->from.arena, &grafts) = graft;
    }
    KP_TRY(graft_lfs(&grafts, f, at, *tree, err));
    return repo_apply_grafts(tree, f->objects, *tree, &grafts, err);
}

/* A mistake in the file is reported when the job reads it. */
static repo_submodules list_pinned(const filler *f, const char *tree)
{
    kp_arena *arena = f->project.arena;
    repo_submodules pinned = {0};
    kp_str text;
    kp_config config;
    kp_error unread;
    if (repo_read_file(&text, f->objects, tree, KP_CONFIG_FILE, KP_CONFIG_LIMIT_BYTES, &unread) !=
            KP_OK ||
        kp_config_parse(&config, arena, text, &unread) != KP_OK)
        return pinned;
    for (size_t i = 0; i < config.benchmark_repositories.count; i++) {
        const kp_pinned_repository *each = &config.benchmark_repositories.items[i];
        *KP_PUSH(arena, &pinned) = (repo_submodule){each->path, each->commit, .url = each->url};
    }
    return pinned;
}

/* The `benchmark_repositories` of kernelpace.yml are had, and trusted, as submodules are. */
static kp_status fill_pinned(const char **tree, filler *f, kp_error *err)
{
    const level top = {.from = f->project};
    repo_submodules pinned = list_pinned(f, *tree);
    if (!f->untrusted)
        trust(f, &top, &pinned);
    for (size_t i = 0; i < pinned.count; i++) {
        repo_graft graft = {.path = pinned.items[i].path};
        kp_status status =
            repo_add_submodule(tree, f->objects, *tree, graft.path, pinned.items[i].commit, err);
        if (status == KP_OK)
            status = fill_submodule(&graft.id, f, &top, &pinned.items[i], err);
        if (status != KP_OK)
            return kp_context(err, status == KP_INVALID ? KP_FAILED : status,
                              "the benchmark repository %s", graft.path);
        KP_TRY(repo_apply_grafts(tree, f->objects, *tree, &(repo_grafts){&graft, 1, 1}, err));
    }
    return KP_OK;
}

static kp_status fill_side(const char **tree, filler *f, kp_run *run, const level *top,
                           kp_error *err)
{
    f->run = run;
    f->submodules = 0;
    kp_status status = fill(tree, f, top, err);
    if (status == KP_OK)
        status = fill_pinned(tree, f, err);
    /* Paths and URLs are the commit's own text. */
    if (status != KP_OK)
        kp_error_set(err, "%s", kp_printable(top->from.arena, kp_str_of(err->message), true));
    return status;
}

static filler filler_for(const job_source *source, kp_arena *arena, const job_request *request)
{
    static const credentials none = {0};
    filler f = {
        .objects = source->objects, .work_dir = source->work_dir, .is_local = !source->project};
    f.project = source->project
                    ? *source->project
                    : (remote){arena, origin_of(arena, request->local), &none, request->watcher};
    return f;
}

static kp_status fill_base(job_source *source, filler *f, kp_run *base, const job_request *request,
                           kp_error *err)
{
    if (!source->trees[KP_BASE])
        return KP_OK;
    /* Where the base is the head's parent, it may be as much a stranger's as the head. */
    f->untrusted = request->spec.untrusted && !repo_reaches(source->names, base->commit.sha);
    level top = {.from = f->project, .clone = request->local};
    kp_status status = fill_side(&source->trees[KP_BASE], f, base, &top, err);
    if (status != KP_FAILED)
        return status;
    base->error = kp_strdup(f->project.arena, err->message);
    observer_note(request->watcher, "the base is incomplete: %s", base->error);
    return KP_OK;
}

kp_status submodules_and_lfs_fill_base(job_source *source, kp_measurement *measurement,
                                       kp_arena *arena, const job_request *request, kp_error *err)
{
    filler f = filler_for(source, arena, request);
    return fill_base(source, &f, &measurement->runs[KP_BASE], request, err);
}

kp_status submodules_and_lfs_fill(job_source *source, kp_measurement *measurement, kp_arena *arena,
                                  const job_request *request, kp_error *err)
{
    filler f = filler_for(source, arena, request);
    kp_run *head = &measurement->runs[KP_HEAD];
    KP_TRY(fill_base(source, &f, &measurement->runs[KP_BASE], request, err));
    /* A fork's commit can also be queued by its id. */
    f.untrusted = request->spec.untrusted ||
                  (source->project && !repo_reaches(source->names, head->commit.sha));
    level top = {.from = f.project, .clone = request->local, .working_tree = !request->spec.head};
    return fill_side(&source->trees[KP_HEAD], &f, head, &top, err);
}
