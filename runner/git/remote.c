/* libgit2 fetches from paths. The git command fetches over the network, as libgit2 lacks today's
 * SSH keys and TLS 1.3; libgit2 stands in for public repositories where git is not installed. */
#include "runner/git/remote.h"

#include "core/base/file.h"
#include "runner/git/repo.h"
#include "runner/sandbox/child.h"

#include <fts.h>
#include <string.h>
#include <unistd.h>

enum { TIMEOUT_MS = 30 * 60000 };
#define MOVED "returned error: 30"

static void push_all(kp_strings *list, kp_arena *arena, const char *const *words)
{
    for (; *words; words++)
        *KP_PUSH(arena, list) = *words;
}

#define PUSH_WORDS(list, arena, ...) push_all(list, arena, (const char *[]){__VA_ARGS__, NULL})

static kp_status run(const remote *from, child_spec spec, kp_error *err)
{
    child *process;
    spec.watcher = from->watcher;
    KP_TRY(child_start(&process, from->arena, &spec, err));
    return child_wait(process, TIMEOUT_MS, err);
}

static const char *ssh_command(kp_arena *arena, const char *users_own, const credential *login)
{
    kp_buf line = {.arena = arena};
    kp_buf_printf(&line,
                  "%s -o BatchMode=yes -o StrictHostKeyChecking=yes -o UpdateHostKeys=no "
                  "-o ConnectTimeout=60 -o ServerAliveInterval=60",
                  users_own && *users_own ? users_own : "ssh");
    if (login && login->key)
        kp_buf_printf(&line, " -o IdentitiesOnly=yes -o IdentityAgent=none -i %s",
                      child_quote(arena, login->key));
    if (login && login->known_hosts)
        kp_buf_printf(&line, " -o GlobalKnownHostsFile=/dev/null -o UserKnownHostsFile=%s",
                      child_quote(arena, kp_sprintf(arena, "\"%s\"", login->known_hosts)));
    return kp_buf_text(&line);
}

static kp_properties git_environment(kp_arena *arena, const credential *login)
{
    static const kp_property fixed[] = {
        {"GIT_TERMINAL_PROMPT", "0"},
        {"GIT_ASKPASS", ""},
        {"GCM_INTERACTIVE", "never"},
        {"GIT_ALLOW_PROTOCOL", "https:http:ssh:git"},
        {"LC_ALL", "C"},
    };
    kp_properties ours = child_environment(arena), env = {0};
    for (size_t i = 0; i < ours.count; i++) {
        const char *name = ours.items[i].key;
        /* A trace can show a request's headers. */
        if (!kp_after(name, "GIT_TRACE") && !kp_equal(name, "GIT_CURL_VERBOSE"))
            *KP_PUSH(arena, &env) = ours.items[i];
    }
    for (size_t i = 0; i < KP_COUNT(fixed); i++)
        kp_properties_set(&env, arena, fixed[i].key, fixed[i].value);
    kp_properties_set(&env, arena, "GIT_SSH_COMMAND",
                      ssh_command(arena, kp_properties_get(&env, "GIT_SSH_COMMAND"), login));
    return env;
}

typedef struct {
    const char *git_dir;
    kp_strings before_url, after_url;
} git_call;

static kp_status run_git_at(const remote *from, const git_call *call, const char *url,
                            const credential *login, kp_error *err)
{
    kp_arena *arena = from->arena;
    kp_strings argv = {0};
    PUSH_WORDS(&argv, arena, "--git-dir", call->git_dir, "-c", "core.hooksPath=/dev/null", "-c",
               "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "-c",
               "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300");
    /* The helper only answers, or git would erase a line that a server refuses. The empty one keeps
     * the token from the user's own helpers, which would store it. */
    if (login && login->token)
        PUSH_WORDS(&argv, arena, "-c", "http.followRedirects=false", "-c",
                   "credential.helper=", "-c", "credential.useHttpPath=false", "-c",
                   kp_sprintf(arena,
                              "credential.%s://%s.helper=!f() { [ \"$1\" != get ] || "
                              "git credential-store --file %s get; }; f",
                              login->place.scheme, login->place.host,
                              child_quote(arena, from->known->path)));
    for (size_t i = 0; i < call->before_url.count; i++)
        *KP_PUSH(arena, &argv) = call->before_url.items[i];
    *KP_PUSH(arena, &argv) = url;
    for (size_t i = 0; i < call->after_url.count; i++)
        *KP_PUSH(arena, &argv) = call->after_url.items[i];
    *KP_PUSH(arena, &argv) = NULL;
    kp_properties env = git_environment(arena, login);
    child_spec spec = {
        .command = "exec git \"$@\"", .argv = argv.items, .dir = call->git_dir, .env = &env};
    return run(from, spec, err);
}

/* git can carry a password along a redirect, so with a token it follows none. Two kinds are served
 * all the same: GitLab's, which adds ".git", and that of a public repository that has moved. */
static kp_status run_git(const remote *from, const git_call *call, kp_error *err)
{
    const credential *login = credentials_find(from->known, &from->place);
    const char *url = from->place.text;
    kp_status status = run_git_at(from, call, url, login, err);
    if (status != KP_FAILED || !login || !strstr(err->message, MOVED))
        return status;
    kp_error moved = *err;
    if (!kp_ends_with(url, ".git")) {
        int size = (int)strlen(url) - kp_ends_with(url, "/");
        status = run_git_at(from, call, kp_sprintf(from->arena, "%.*s.git", size, url), login, err);
        if (status == KP_FAILED && !strstr(err->message, MOVED))
            moved = *err;
    }
    if (status == KP_FAILED && (status = run_git_at(from, call, url, NULL, err)) == KP_FAILED)
        *err = moved;
    return status;
}

static const char *advice_for(const remote *from, const char *output)
{
    static const char refused[] = "the host refuses the token in --credentials";
    static const char missing[] = "it needs a token or does not exist, and there is none for its "
                                  "host; a runner takes one in --credentials";
    static const char hidden[] = "it does not exist, or the credentials may not read it";
    static const struct {
        const char *sign, *advice, *with_login;
    } causes[] = {
        {"'lfs' is not a git command", "git-lfs is not installed", NULL},
        {"ssh: not found", "ssh is not installed", NULL},
        {"Host key verification failed", "the host's SSH key is not the one in known_hosts", NULL},
        {"Permission denied (", "the host accepts none of this user's SSH keys",
         "the host refuses the SSH key"},
        {"Authentication failed", missing, refused},
        {"could not read Username", missing, refused},
        {"returned error: 403", missing, hidden},
        {"' not found", hidden, NULL},
        {MOVED, "it has moved, and a token follows no redirect; use its new address", NULL},
        {"certificate", "its certificate is not trusted; $GIT_SSL_CAINFO names an authority", NULL},
    };
    bool has_login = credentials_find(from->known, &from->place);
    for (size_t i = 0; i < KP_COUNT(causes); i++)
        if (strstr(output, causes[i].sign))
            return has_login && causes[i].with_login ? causes[i].with_login : causes[i].advice;
    return NULL;
}

/* Puts the cause first, and the child's own words after it. */
static kp_status explain(const remote *from, kp_status status, const char *what, kp_error *err)
{
    if (!child_is_to_blame(status))
        return status;
    credentials_redact(from->known, err);
    const char *output = kp_strdup(from->arena, err->message);
    const char *own_words = from->place.scheme ? NULL : strstr(output, "\nkernelpace: ");
    if (own_words)
        return kp_fail(err, KP_FAILED, "%s", strchr(own_words, ' ') + 1);
    const char *advice = advice_for(from, output);
    return kp_fail(err, KP_FAILED, "cannot fetch %s%s: %s%s", what, from->place.text,
                   advice ? advice : "the fetch ",
                   advice ? output + strcspn(output, "\n") : output);
}

static bool has_git(const remote *from)
{
    return child_find_program(from->arena, "git");
}

static kp_status fail_without_git(const remote *from, const char *what, kp_error *err)
{
    return kp_fail(err, KP_FAILED, "cannot fetch %s%s: git is not installed", what,
                   from->place.text);
}

/* A fetch that was killed leaves its locks, and they would stop every later one. */
static kp_status prepare(const remote *from, const char *git_dir, kp_error *err)
{
    FTS *walk = fts_open((char *[]){(char *)git_dir, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_level == 1 && kp_equal(entry->fts_name, "objects"))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && kp_ends_with(entry->fts_name, ".lock"))
            unlink(entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    repo *made;
    return repo_open_bare(&made, from->arena, git_dir, err);
}

static kp_status mirror_with_libgit2(const remote *from, const char *git_dir,
                                     const kp_strings *wanted, kp_error *err)
{
    kp_strings argv = {0};
    PUSH_WORDS(&argv, from->arena, CHILD_SELF, REMOTE_FETCH_COMMAND, git_dir, from->place.text);
    for (size_t i = 0; i < wanted->count; i++)
        *KP_PUSH(from->arena, &argv) = wanted->items[i];
    *KP_PUSH(from->arena, &argv) = NULL;
    kp_properties env = child_environment(from->arena);
    return run(from, (child_spec){.argv = argv.items, .env = &env}, err);
}

/* `depth` may be NULL. */
static git_call fetch_call(kp_arena *arena, const char *git_dir, const char *depth)
{
    git_call call = {.git_dir = git_dir};
    PUSH_WORDS(&call.before_url, arena, "fetch", "--quiet", "--prune", "--no-tags",
               "--no-recurse-submodules", "--no-write-fetch-head", depth);
    *KP_PUSH(arena, &call.before_url) = "--";
    return call;
}

static kp_status mirror_with_git(const remote *from, git_call call, const kp_strings *wanted,
                                 kp_error *err)
{
    kp_arena *arena = from->arena;
    PUSH_WORDS(&call.after_url, arena, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*");
    /* As a pattern, a ref that is gone does not fail the rest. */
    for (size_t i = 0; i < wanted->count; i++)
        if (!kp_is_sha(wanted->items[i]))
            *KP_PUSH(arena, &call.after_url) =
                kp_sprintf(arena, "+%s*:%s*", wanted->items[i], wanted->items[i]);
    KP_TRY(run_git(from, &call, err));

    repo *mirror;
    KP_TRY(repo_open_bare(&mirror, arena, call.git_dir, err));
    for (size_t i = 0; i < wanted->count; i++) {
        repo_revision found;
        const char *sha = wanted->items[i];
        if (!kp_is_sha(sha) || repo_resolve(&found, mirror, sha, err) == KP_OK)
            continue;
        /* Only some servers give a commit by its id. */
        call.after_url = (kp_strings){&sha, 1, 1};
        kp_status status = run_git(from, &call, err);
        if (status != KP_FAILED)
            KP_TRY(status);
    }
    return KP_OK;
}

static kp_status mirror(const remote *from, git_call call, const kp_strings *wanted, kp_error *err)
{
    const char *scheme = from->place.scheme;
    if (!scheme && !kp_file_exists(from->place.text))
        return kp_fail(err, KP_FAILED,
                       "cannot fetch %s: the runner's machine has no such folder; "
                       "correct the project's repository, or put it there",
                       from->place.text);
    if (scheme && has_git(from))
        return explain(from, mirror_with_git(from, call, wanted, err), "", err);
    if (kp_equal(scheme, "ssh") || credentials_find(from->known, &from->place))
        return fail_without_git(from, "", err);
    return explain(from, mirror_with_libgit2(from, call.git_dir, wanted, err), "", err);
}

kp_status remote_mirror(const remote *from, const char *git_dir, const kp_strings *wanted,
                        kp_error *err)
{
    KP_TRY(prepare(from, git_dir, err));
    return mirror(from, fetch_call(from->arena, git_dir, NULL), wanted, err);
}

kp_status remote_fetch_commit(const remote *from, const char *git_dir, const char *sha,
                              kp_error *err)
{
    KP_TRY(prepare(from, git_dir, err));
    if (from->place.scheme && has_git(from)) {
        git_call call = fetch_call(from->arena, git_dir, "--depth=1");
        *KP_PUSH(from->arena, &call.after_url) =
            kp_sprintf(from->arena, "+%s:refs/kept/%s", sha, sha);
        kp_status status = run_git(from, &call, err);
        if (status != KP_FAILED)
            return explain(from, status, "", err);
    }
    bool shallow = kp_file_exists(kp_sprintf(from->arena, "%s/shallow", git_dir));
    return mirror(from, fetch_call(from->arena, git_dir, shallow ? "--unshallow" : NULL),
                  &(kp_strings){&sha, 1, 1}, err);
}

kp_status remote_fetch_lfs(const remote *from, const char *git_dir, const char *sha, kp_error *err)
{
    if (!has_git(from))
        return fail_without_git(from, "LFS files from ", err);
    git_call call = {.git_dir = git_dir};
    PUSH_WORDS(&call.before_url, from->arena, "-c", "lfs.storage=lfs", "-c",
               "lfs.fetchrecentalways=false", "-c", "lfs.transfer.maxretries=3", "lfs", "fetch",
               "--include=", "--exclude=");
    *KP_PUSH(from->arena, &call.after_url) = sha;
    return explain(from, run_git(from, &call, err), "LFS files from ", err);
}
