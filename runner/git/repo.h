/* Git repositories. Commits and trees are named by their full ids, as text. A repository lives as
 * long as the arena that opened it, and so does everything that is read from it. */
#pragma once

#include "core/model/measurement.h"

typedef struct repo repo;

/* A bare repository of our own, which is created if need be. */
KP_CHECKED kp_status repo_open_bare(repo **out, kp_arena *arena, const char *path, kp_error *err);
/* The user's repository at or above `dir`. We never write to it. KP_INVALID if there is none. */
KP_CHECKED kp_status repo_open_user(repo **out, kp_arena *arena, const char *dir, kp_error *err);
/* The repository that is at `dir` itself, or NULL. We never write to it. */
repo *repo_open_at(kp_arena *arena, const char *dir);
/* Its working tree, or itself if it is bare. */
const char *repo_folder(const repo *from);
/* Lets `ours` read the objects of `lender`, with no copy. */
KP_CHECKED kp_status repo_borrow(repo *ours, const repo *lender, kp_error *err);

typedef struct {
    const char *sha;
    const char *branch; /* NULL unless the name led to one. */
} repo_revision;

/* The branch that a clone's origin or a mirror seems to have as its default; NULL if none does. */
const char *repo_default_branch(repo *from);
/* Takes whatever git rev-parse does. KP_NOT_FOUND if that is no commit here. */
KP_CHECKED kp_status repo_resolve(repo_revision *out, repo *from, const char *name, kp_error *err);
/* KP_NOT_FOUND if the two share no history. */
KP_CHECKED kp_status repo_merge_base(const char **out, repo *from, const char *a, const char *b,
                                     kp_error *err);
KP_CHECKED kp_status repo_commit(kp_commit *out, const char **out_tree, repo *from, const char *sha,
                                 kp_error *err);

/* Up to `limit` of the newest commits that `tip` has and `without` lacks, oldest first. `without`
 * may be NULL. In a shallow clone there may be fewer, or none. */
KP_CHECKED kp_status repo_history(kp_commits *out, repo *from, const char *tip, const char *without,
                                  size_t limit, kp_error *err);

/* Adds `tip` and its ancestors, nearest first, that `out` lacks, until it has `limit`. A shallow
 * clone's oldest commits still name their parents. False if there are more than it could add. */
bool repo_ancestry(kp_commits *out, repo *from, const char *tip, size_t limit);
/* The names, after `prefix`, of the refs there that lead to the commit, or with no `sha` to any.
 * Aliases are left out. */
kp_strings repo_refs_at(repo *from, const char *prefix, const char *sha);

/* The working tree's files, tracked or not, without the ignored ones. Sorted. */
KP_CHECKED kp_status repo_list_files(kp_strings *out, repo *user, kp_error *err);
/* Whether the file is untracked and ignored. */
bool repo_ignores(repo *user, const char *path);
/* The tracked files that differ from HEAD's. */
KP_CHECKED kp_status repo_list_changes(kp_strings *out, repo *user, kp_error *err);

/* KP_NOT_FOUND if the tree has no such file. */
KP_CHECKED kp_status repo_read_file(kp_str *out, repo *from, const char *tree, const char *path,
                                    size_t limit_bytes, kp_error *err);
/* The paths of the files that differ between two trees, or that only one has. */
KP_CHECKED kp_status repo_changed_paths(kp_strings *out, repo *ours, const char *tree,
                                        const char *other, kp_error *err);
/* `tree`, with `paths` as they are in `donor`. */
KP_CHECKED kp_status repo_overlay(const char **out_tree, repo *ours, const char *tree,
                                  const char *donor, const kp_strings *paths, kp_error *err);
/* The user's working tree, with its untracked files but not its ignored ones. The objects go to
 * `ours`, which has borrowed from `user`. */
KP_CHECKED kp_status repo_snapshot(const char **out_tree, repo *ours, const repo *user,
                                   kp_error *err);

typedef struct {
    const char *dir, *git_dir;
    const char *commit; /* What HEAD says there. */
    const char *tree;   /* What the files are. */
    const repo *tags;   /* Where its tags come from, for builds that call git describe. */
} repo_checkout_spec;

/* Neither of its two folders may exist yet. */
KP_CHECKED kp_status repo_checkout(repo *ours, const repo_checkout_spec *spec, kp_error *err);
/* Gives a checkout of the same tree its HEAD and its tags anew. It touches only `git_dir`. */
KP_CHECKED kp_status repo_describe_checkout(repo *ours, const repo_checkout_spec *spec,
                                            kp_error *err);

/* Mirrors branches and tags, and then gets `wanted`: refs or commit ids, where the remote has them.
 * libgit2 has no time-out, so call it in a process of its own. */
KP_CHECKED kp_status repo_fetch(repo *ours, const char *url, const kp_strings *wanted,
                                kp_error *err);

typedef struct {
    const char *path;
    kp_str contents;
} repo_file;

typedef struct {
    const char *ref;
    const char *parent; /* May be NULL. */
    const char *message;
    KP_LIST(repo_file) files; /* Added to the parent's. */
} repo_change;

KP_CHECKED kp_status repo_add_commit(const char **out_sha, repo *ours, const repo_change *change,
                                     kp_error *err);
/* Points a ref at a commit. */
KP_CHECKED kp_status repo_set_ref(repo *ours, const char *ref, const char *sha, kp_error *err);

/* A value of its git configuration, or NULL. */
const char *repo_setting(const repo *from, const char *name);
/* The URL of "origin", else of its first remote, else NULL. */
const char *repo_origin(const repo *user);
