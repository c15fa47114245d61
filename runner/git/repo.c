#include "core/base/file.h"
#include "runner/git/gitmodules.h"
#include "runner/git/handles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool tells_of_sha256(const char *message)
{
    return strstr(message, "extensions.objectformat") || strstr(message, "object format 'sha256'");
}

/* Some of libgit2's messages point away from their cause. */
static const char *advice_for(const char *message)
{
    if (strstr(message, "safe.directory") || strstr(message, "not owned by current user"))
        return " (it belongs to another user; allow it with git config --global --add "
               "safe.directory PATH)";
    if (tells_of_sha256(message))
        return " (it names its objects by SHA-256, which libgit2 cannot read)";
    if (strstr(message, "extensions.refstorage"))
        return " (it keeps its refs in a reftable, which libgit2 cannot read; git refs migrate "
               "--ref-format=files converts it)";
    if (strstr(message, "authentication"))
        return " (it needs credentials, or does not exist)";
    return "";
}

kp_status repo_check(int code, kp_error *err, const char *doing, ...)
{
    if (code >= 0)
        return KP_OK;
    const git_error *last = git_error_last();
    const char *message = last && last->message ? last->message : "libgit2 gave no reason";
    char action[1024];
    va_list args;
    va_start(args, doing);
    vsnprintf(action, sizeof action, doing, args);
    va_end(args);
    return kp_fail(err, KP_FAILED, "cannot %s: %s%s", action, message, advice_for(message));
}

const char *repo_id_text(const repo *from, const git_oid *id)
{
    return kp_strdup(from->arena, git_oid_tostr_s(id));
}

int repo_lookup_tree(git_tree **out, const repo *from, const char *tree)
{
    git_oid id;
    int code = git_oid_fromstr(&id, tree);
    return code < 0 ? code : git_tree_lookup(out, from->git, &id);
}

int repo_lookup_commit(git_commit **out, const repo *from, const char *sha)
{
    git_oid id;
    int code = git_oid_fromstr(&id, sha);
    return code < 0 ? code : git_commit_lookup(out, from->git, &id);
}

static void close_repo(void *object)
{
    git_repository_free(((repo *)object)->git);
    git_libgit2_shutdown();
}

/* An empty value takes back those before it. */
static int note_safe_folder(const git_config_entry *entry, void *all_are_safe)
{
    bool *all = all_are_safe;
    *all = entry->value && *entry->value && (*all || kp_equal(entry->value, "*"));
    return 0;
}

/* Whether git has safe.directory = *, as CI images do. libgit2 1.5 does not know the star, and no
 * release reads git's variables. */
static bool trusts_every_owner(kp_arena *arena)
{
    bool all = false;
    git_config *config = NULL;
    if (git_config_open_default(&config) == 0)
        git_config_get_multivar_foreach(config, "safe.directory", NULL, note_safe_folder, &all);
    git_config_free(config);
    int64_t count = 0;
    const char *counted = getenv("GIT_CONFIG_COUNT"), *key;
    if (!counted || !kp_parse_int(&count, counted))
        return all;
    for (int i = 0; i < count && (key = getenv(kp_sprintf(arena, "GIT_CONFIG_KEY_%d", i))); i++) {
        git_config_entry entry = {.value = getenv(kp_sprintf(arena, "GIT_CONFIG_VALUE_%d", i))};
        if (strcasecmp(key, "safe.directory") == 0)
            note_safe_folder(&entry, &all);
    }
    return all;
}

static repo *new_repo(kp_arena *arena)
{
    /* Sparse and partial clones have these. They change nothing that libgit2 reads for us. */
    static const char *harmless[] = {"worktreeconfig", "partialclone", "preciousobjects"};
    if (git_libgit2_init() == 1) {
        git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, harmless, KP_COUNT(harmless));
        git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, !trusts_every_owner(arena));
    }
    repo *fresh = KP_NEW(arena, repo, 1);
    fresh->arena = arena;
    kp_arena_defer(arena, close_repo, fresh);
    return fresh;
}

kp_status repo_open_bare(repo **out, kp_arena *arena, const char *path, kp_error *err)
{
    *out = new_repo(arena);
    git_repository_init_options options = GIT_REPOSITORY_INIT_OPTIONS_INIT;
    options.flags = GIT_REPOSITORY_INIT_BARE | GIT_REPOSITORY_INIT_MKPATH;
    options.initial_head = "main";
    return repo_check(git_repository_init_ext(&(*out)->git, path, &options), err, "open %s", path);
}

kp_status repo_open_user(repo **out, kp_arena *arena, const char *dir, kp_error *err)
{
    *out = new_repo(arena);
    int code = git_repository_open_ext(&(*out)->git, dir, GIT_REPOSITORY_OPEN_CROSS_FS, NULL);
    if (code == GIT_ENOTFOUND && !*advice_for(git_error_last()->message))
        return kp_fail(err, KP_INVALID, "%s is not in a git repository",
                       kp_equal(dir, ".") ? "this folder" : dir);
    const char *message = code < 0 ? git_error_last()->message : "";
    bool is_of_unknown_format = strstr(message, "extensions.") || tells_of_sha256(message);
    kp_status status = repo_check(code, err, "open the repository at %s", dir);
    return is_of_unknown_format ? KP_INVALID : status;
}

repo *repo_open_at(kp_arena *arena, const char *dir)
{
    repo *found = new_repo(arena);
    int code = git_repository_open_ext(&found->git, dir, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
    return code == 0 ? found : NULL;
}

repo *repo_open_bare_at(kp_arena *arena, const char *git_dir)
{
    repo *found = new_repo(arena);
    return git_repository_open_bare(&found->git, git_dir) == 0 ? found : NULL;
}

const char *repo_setting(const repo *from, const char *name)
{
    git_config *config = NULL;
    const char *value = NULL;
    if (git_repository_config_snapshot(&config, from->git) == 0 &&
        git_config_get_string(&value, config, name) == 0)
        value = kp_strdup(from->arena, value);
    git_config_free(config);
    return value;
}

const char *repo_origin(const repo *user)
{
    const char *url = repo_setting(user, "remote.origin.url");
    git_strarray names = {0};
    if (!url && git_remote_list(&names, user->git) == 0 && names.count)
        url = repo_setting(user, kp_sprintf(user->arena, "remote.%s.url", names.strings[0]));
    git_strarray_dispose(&names);
    return url;
}

const char *repo_folder(const repo *from)
{
    const char *workdir = git_repository_workdir(from->git);
    return workdir ? workdir : git_repository_path(from->git);
}

const char *repo_objects_folder(const repo *from)
{
    return kp_sprintf(from->arena, "%sobjects", git_repository_commondir(from->git));
}

/* Makes the repository at `git_dir` read the lender's objects from its next opening. */
static kp_status write_alternates(const char *git_dir, const repo *lender, kp_error *err)
{
    const char *line = kp_sprintf(lender->arena, "%s\n", repo_objects_folder(lender));
    return kp_file_write(kp_sprintf(lender->arena, "%s/objects/info/alternates", git_dir),
                         kp_str_of(line), 0644, err);
}

kp_status repo_reopen(repo *stale, kp_error *err)
{
    const char *folder = repo_folder(stale);
    git_repository *fresh = NULL;
    int code = git_repository_is_bare(stale->git)
                   ? git_repository_open_bare(&fresh, folder)
                   : git_repository_open_ext(&fresh, folder, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
    KP_TRY(repo_check(code, err, "open %s", folder));
    git_repository_free(stale->git);
    stale->git = fresh;
    return KP_OK;
}

kp_status repo_borrow(repo *ours, const repo *lender, kp_error *err)
{
    KP_TRY(write_alternates(git_repository_path(ours->git), lender, err));
    return repo_reopen(ours, err);
}

const char *repo_default_branch(repo *from)
{
    static const kp_property aliases[] = {{"refs/remotes/origin/HEAD", "refs/remotes/origin/"},
                                          {"refs/heads/main", "refs/heads/"},
                                          {"refs/heads/master", "refs/heads/"},
                                          {"HEAD", "refs/heads/"}};
    const char *branch = NULL;
    for (size_t i = 0; !branch && i < KP_COUNT(aliases); i++) {
        git_reference *alias = NULL, *found = NULL;
        if (git_reference_lookup(&alias, from->git, aliases[i].key) == 0 &&
            git_reference_resolve(&found, alias) == 0)
            branch = kp_strdup(from->arena, kp_after(git_reference_name(found), aliases[i].value));
        git_reference_free(found);
        git_reference_free(alias);
    }
    return branch;
}

kp_status repo_resolve(repo_revision *out, repo *from, const char *name, kp_error *err)
{
    git_object *object = NULL, *commit = NULL;
    git_reference *ref = NULL;
    int code = git_revparse_ext(&object, &ref, from->git, name);
    if (code == 0)
        code = git_object_peel(&commit, object, GIT_OBJECT_COMMIT);
    if (code == 0) {
        bool is_branch = ref && (git_reference_is_branch(ref) || git_reference_is_remote(ref));
        out->sha = repo_id_text(from, git_object_id(commit));
        out->branch = is_branch ? kp_strdup(from->arena, git_reference_shorthand(ref)) : NULL;
    }
    git_reference_free(ref);
    git_object_free(commit);
    git_object_free(object);
    if (code == GIT_ENOTFOUND || code == GIT_EINVALIDSPEC || code == GIT_EPEEL)
        return kp_fail(err, KP_NOT_FOUND, "the repository has no commit, branch or tag \"%s\"",
                       name);
    return repo_check(code, err, "resolve \"%s\"", name);
}

/* From its own text, since libgit2 1.7 and later hide the parents that a shallow clone lacks. */
static kp_strings parents_of(kp_arena *arena, const git_commit *commit)
{
    kp_strings parents = {0};
    const char *line = strchr(git_commit_raw_header(commit), '\n'); /* The tree comes first. */
    for (const char *id; line && (id = kp_after(line, "\nparent ")); line = strchr(id, '\n'))
        *KP_PUSH(arena, &parents) = kp_str_copy(arena, (kp_str){id, strcspn(id, "\n")});
    return parents;
}

kp_status repo_commit(kp_commit *out, const char **out_tree, repo *from, const char *sha,
                      kp_error *err)
{
    git_commit *commit = NULL;
    KP_TRY(repo_check(repo_lookup_commit(&commit, from, sha), err, "read the commit %s", sha));
    const char *subject = git_commit_summary(commit);
    *out =
        (kp_commit){.sha = kp_strdup(from->arena, sha),
                    .subject = kp_sprintf(from->arena, "%.500s", subject ? subject : ""),
                    .author = kp_sprintf(from->arena, "%.200s", git_commit_author(commit)->name)};
    int64_t time_s = git_commit_time(commit);
    out->time_ms = time_s > 0 && time_s < INT64_C(1) << 37 ? time_s * 1000 : 0;
    out->parents = parents_of(from->arena, commit);
    *out_tree = repo_id_text(from, git_commit_tree_id(commit));
    git_commit_free(commit);
    return KP_OK;
}

kp_status repo_history(kp_commits *out, repo *from, const char *tip, const char *without,
                       size_t limit, kp_error *err)
{
    git_revwalk *walk = NULL;
    git_oid id;
    kp_strings found = {0};
    int code = git_revwalk_new(&walk, from->git);
    /* Sorting by topology reads all that is not hidden, which without a base is the whole history.
     */
    if (code == 0 && without && (code = git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL)) == 0 &&
        (code = git_oid_fromstr(&id, without)) == 0)
        code = git_revwalk_hide(walk, &id);
    if (code == 0 && (code = git_oid_fromstr(&id, tip)) == 0)
        code = git_revwalk_push(walk, &id);
    while (code == 0 && found.count < limit && (code = git_revwalk_next(&id, walk)) == 0)
        *KP_PUSH(from->arena, &found) = repo_id_text(from, &id);
    git_revwalk_free(walk);
    if (code != GIT_ITEROVER && !git_repository_is_shallow(from->git))
        KP_TRY(repo_check(code, err, "list the history of %.7s", tip));

    const char *tree;
    for (size_t i = found.count; i-- > 0;)
        KP_TRY(repo_commit(KP_PUSH(from->arena, out), &tree, from, found.items[i], err));
    return KP_OK;
}
