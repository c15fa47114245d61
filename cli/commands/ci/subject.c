#include "cli/commands/ci/subject.h"

#include "cli/commands/upload/origin.h"
#include "cli/settings.h"
#include "cli/terminal.h"
#include "runner/git/deepen.h"

#include <inttypes.h>

/* In CI such changes are the doing of an earlier step. */
static kp_status check_committed(repo *git, const ci_job *ci, kp_error *err)
{
    kp_strings changed = {0};
    if (repo_list_changes(&changed, git, err) != KP_OK || changed.count == 0)
        return KP_OK;
    if (!ci->name && !settings_variable("CI"))
        return kp_fail(err, KP_INVALID,
                       "only commits are published, and %s has uncommitted changes; commit them, "
                       "or give HEAD after BASE",
                       changed.items[0]);
    terminal_note("The commit is measured without the uncommitted changes, as in %s.",
                  changed.items[0]);
    return KP_OK;
}

static subject_kind kind_of(const subject *found, const subject_flags *flags, const ci_job *ci,
                            const char *default_branch)
{
    if (found->pull)
        return SUBJECT_PULL;
    if (found->by_service && ci->target)
        return SUBJECT_MERGE_QUEUE;
    if (!flags->branch && !(found->by_service && found->head_branch))
        return SUBJECT_OTHER;
    if (!kp_equal(found->head_branch, default_branch))
        return SUBJECT_PULL;
    return flags->branch || ci->is_push ? SUBJECT_PUSH : SUBJECT_OTHER;
}

kp_status subject_find_head(subject *out, kp_arena *arena, repo *git, const subject_flags *flags,
                            const ci_job *ci, const char *default_branch, kp_error *err)
{
    repo_revision named;
    origin placed;
    KP_TRY(repo_resolve(&named, git, flags->head ? flags->head : "HEAD", err));
    if (!origin_place(&placed, arena, git, named, flags->head, ci))
        return kp_fail(err, KP_INVALID,
                       "the checkout, %.7s, is not known as the head of pull request %" PRId64
                       " or as a merge of it; check out one of those",
                       named.sha, ci->pull);
    *out = (subject){.head = placed.commit.sha,
                     .head_branch = flags->branch ? flags->branch : placed.branch,
                     .pull = placed.pull,
                     .by_service = ci->pull ? placed.pull : kp_equal(named.sha, ci->checkout),
                     .merged_into = kp_equal(placed.commit.sha, named.sha) ? NULL : placed.base};
    if (flags->pull && (!kp_parse_int(&out->pull, flags->pull) || out->pull <= 0))
        return kp_fail(err, KP_INVALID, "--pull must be a pull request's number");
    if (!flags->base && !out->by_service && !flags->branch && !flags->pull)
        return kp_fail(err, KP_INVALID,
                       "give BASE, --pull or --branch, as no CI service that we know has started a "
                       "job for %.7s",
                       out->head);

    default_branch = default_branch ? default_branch : ci->default_branch;
    default_branch = default_branch ? default_branch : repo_default_branch(git);
    default_branch = default_branch ? default_branch : "main";
    out->kind = kind_of(out, flags, ci, default_branch);
    if (out->kind != SUBJECT_OTHER)
        out->base_branch =
            out->by_service && ci->target_branch ? ci->target_branch : default_branch;
    if (out->kind == SUBJECT_MERGE_QUEUE)
        out->pull = ci->queued_pull;
    return flags->head ? KP_OK : check_committed(git, ci, err);
}

/* The commit in an event may be stale, so the branch goes first, as on a runner. Once the pull
 * request is merged, though, only that commit still shows where it began. */
static kp_status find_fork_point(const char **out, const subject *found, const job_request *request,
                                 const ci_job *ci, kp_error *err)
{
    const char *target = found->merged_into;
    if (!target && found->by_service)
        target = ci->fork_point;
    if (!target)
        KP_TRY(deepen_branch(&target, request->local, found->base_branch, request->watcher, err));
    KP_TRY(deepen_to_merge_base(out, request->local, target, found->head, request->watcher, err));
    if (!kp_equal(*out, found->head) || !found->by_service || !ci->target)
        return KP_OK;
    return deepen_to_merge_base(out, request->local, ci->target, found->head, request->watcher,
                                err);
}

/* The base that the job has without BASE. A first commit has none. */
static kp_status find_own_base(const char **out, const subject *found, const job_request *request,
                               const ci_job *ci, kp_error *err)
{
    if (found->kind == SUBJECT_PULL)
        return find_fork_point(out, found, request, ci, err);
    kp_commit head;
    const char *tree;
    bool is_ancestor = false;
    if (found->by_service && ci->previous_tip && !kp_equal(ci->previous_tip, found->head))
        KP_TRY(deepen_to_ancestor(&is_ancestor, request->local, found->head, ci->previous_tip,
                                  request->watcher, err));
    KP_TRY(repo_commit(&head, &tree, request->local, found->head, err));
    *out = found->kind == SUBJECT_MERGE_QUEUE ? ci->target
           : is_ancestor                      ? ci->previous_tip
           : head.parents.count               ? head.parents.items[0]
                                              : NULL;
    return *out ? deepen_commit(request->local, *out, request->watcher, err) : KP_OK;
}

static kp_status find_given_base(repo_revision *out, const subject *found,
                                 const job_request *request, const subject_flags *flags,
                                 kp_error *err)
{
    KP_TRY(deepen_revision(out, request->local, flags->base, request->watcher, err));
    const char *named = out->sha;
    if (flags->exact)
        return deepen_commit(request->local, named, request->watcher, err);
    KP_TRY(
        deepen_to_merge_base(&out->sha, request->local, named, found->head, request->watcher, err));
    if (kp_equal(out->sha, found->head) && !kp_equal(named, found->head) &&
        found->kind != SUBJECT_PULL)
        return kp_fail(err, KP_INVALID,
                       "the head, %.7s, is an ancestor of %s; give the older commit first",
                       found->head, flags->base);
    return KP_OK;
}

/* With one of its own commits as the base, a pull request would hide a slowdown and set its own
 * policy. So another base than its merge base never gives its verdict. */
static kp_status take_given_base(subject *found, const job_request *request,
                                 const subject_flags *flags, const ci_job *ci, kp_error *err)
{
    repo_revision given;
    KP_TRY(find_given_base(&given, found, request, flags, err));
    bool fits = true;
    if (found->by_service && found->kind != SUBJECT_OTHER &&
        (found->kind != SUBJECT_PULL || ci->pull)) {
        const char *own;
        KP_TRY(find_own_base(&own, found, request, ci, err));
        fits = kp_equal(own, given.sha);
    } else if (found->kind == SUBJECT_PULL) {
        fits = given.branch && !flags->exact && !kp_equal(given.branch, found->head_branch);
        found->base_branch = fits ? given.branch : found->base_branch;
    }
    if (!fits && found->pull)
        return kp_fail(err, KP_INVALID,
                       "pull request %" PRId64 " is judged against its merge base, which %s does "
                       "not give; name the branch that it is for, or no BASE",
                       found->pull, flags->base);
    found->base = given.sha;
    if (!fits || found->kind == SUBJECT_OTHER) {
        found->kind = SUBJECT_OTHER;
        found->base_branch = given.branch;
    }
    return KP_OK;
}

kp_status subject_find_base(subject *found, job_request *request, const subject_flags *flags,
                            const ci_job *ci, kp_error *err)
{
    const char *base = NULL;
    KP_TRY(deepen_commit(request->local, found->head, request->watcher, err));
    if (flags->base) {
        KP_TRY(take_given_base(found, request, flags, ci, err));
    } else {
        KP_TRY(find_own_base(&base, found, request, ci, err));
        found->base = base;
    }
    /* As for a branch that has no commit of its own yet. */
    if (kp_equal(found->base, found->head) && !found->pull) {
        found->kind = SUBJECT_OTHER;
        found->head_branch = NULL;
    }

    kp_job_spec *spec = &request->spec;
    spec->base = found->base;
    spec->head = found->head;
    spec->base_branch = found->base_branch;
    spec->head_branch = found->head_branch;
    spec->merge_base = false;
    if (found->kind == SUBJECT_PUSH && spec->sparing > KP_SPARE_SUITES)
        spec->sparing = KP_SPARE_SUITES;
    return KP_OK;
}

kp_status subject_deepen(job_request *request, kp_arena *arena, kp_error *err)
{
    kp_job_spec *spec = &request->spec;
    repo_revision base, head;
    const char *shared;
    KP_TRY(repo_resolve(&head, request->local, spec->head ? spec->head : "HEAD", err));
    KP_TRY(deepen_commit(request->local, head.sha, request->watcher, err));
    KP_TRY(deepen_revision(&base, request->local, spec->base, request->watcher, err));
    if (spec->merge_base)
        KP_TRY(deepen_to_merge_base(&shared, request->local, base.sha, head.sha, request->watcher,
                                    err));
    if (repo_resolve(&base, request->local, spec->base, err) != KP_OK)
        spec->base = kp_sprintf(arena, "origin/%s", spec->base);
    return KP_OK;
}
