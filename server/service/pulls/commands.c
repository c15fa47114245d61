#include "server/service/pulls/commands.h"

#include "server/service/pulls/pulls.h"
#include "server/service/queue/jobs.h"
#include "server/service/results/acknowledgements.h"
#include "server/store/outbox.h"
#include "server/store/runs.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_COMMAND_BYTES = 500, LEAST_SHA_DIGITS = 7, CLOCK_SKEW_MS = 5000 };

static char *trimmed(kp_arena *arena, kp_str text, const char *edges)
{
    while (text.size && strchr(edges, text.data[0]))
        text = (kp_str){text.data + 1, text.size - 1};
    while (text.size && strchr(edges, text.data[text.size - 1]))
        text.size--;
    return kp_printable(arena, text, false);
}

kp_status command_receive(const intake *in, const forge_comment *comment, kp_error *err)
{
    kp_arena *arena = in->call->arena;
    const char *rest = kp_after(comment->text + strspn(comment->text, " \t\r\n"), "/kernelpace");
    if (!rest || !strchr(" \t\r\n", *rest))
        return intake_ignore(in, "the comment is no command");
    if (!forge_can_post(&in->owner->forge))
        return intake_ignore(in, "without a forge token, nobody's write access can be checked");
    size_t size = strcspn(rest, "\r\n");
    forge_comment command = *comment;
    command.text = trimmed(
        arena, (kp_str){rest, size < LONGEST_COMMAND_BYTES ? size : LONGEST_COMMAND_BYTES}, " \t");
    kp_status status = store_command_add(in->txn, in->owner->id, &command, in->call->now_ms, err);
    /* A poll, which does not say, may have found the comment first. */
    if (comment->author_access != PERSON_NONE && (status == KP_OK || status == KP_CONFLICT))
        KP_TRY(store_command_note_access(in->txn, in->owner->id, comment, err));
    if (status == KP_CONFLICT)
        return intake_ignore(in, "this command was received before");
    KP_TRY(status);
    return store_outbox_add(in->txn, in->owner->id, OUTBOX_COMMAND,
                            kp_sprintf(arena, "%" PRId64, comment->id), err);
}

typedef struct {
    const intake *in;
    pull_request *pull;
    const stored_command *command;
    const char *argument; /* "" if there is none. */
    bool head_is_newer;   /* The author may not have seen it. */
} order;

/* Each gives KP_INVALID, having changed nothing, if it cannot be obeyed. */

static kp_status run(const char **answer, const order *given, kp_error *err)
{
    if (given->pull->closed)
        return kp_fail(err, KP_INVALID, "the pull request is closed");
    const char *filter = *given->argument ? given->argument : NULL;
    job_list jobs;
    KP_TRY(store_job_of_pull(&jobs, given->in->txn, given->pull, err));
    const job *in_ci;
    KP_TRY(job_left_to_ci(&in_ci, given->in->txn, &jobs, given->in->call->now_ms, err));
    if (in_ci)
        return kp_fail(err, KP_INVALID, "the project has no runner; run its CI job again");
    for (size_t i = 0; i < jobs.count; i++)
        if (!jobs.items[i].in_ci && job_will_measure(&jobs.items[i], filter, KP_SPARE_NOTHING))
            return kp_fail(err, KP_INVALID, "job %" PRId64 " does that, and is %s",
                           jobs.items[i].id, job_state_names[jobs.items[i].state]);
    KP_TRY(pull_measure(given->in, given->pull, filter, KP_SPARE_NOTHING, err));
    *answer =
        kp_sprintf(given->in->call->arena, "that is job %" PRId64, given->in->outcome->job_id);
    return KP_OK;
}

/* Polling can bring a comment long after it was written, and then only the forge's clock tells. */
static bool came_before(const stored_command *command, int64_t moment_ms)
{
    int64_t written_ms = command->comment.created_ms;
    return (command->received_ms && command->received_ms < moment_ms) ||
           (written_ms && written_ms + CLOCK_SKEW_MS < moment_ms);
}

static kp_status accept(const char **answer, const order *given, kp_error *err)
{
    const intake *in = given->in;
    const pull_request *pull = given->pull;
    if (given->head_is_newer)
        return kp_fail(err, KP_INVALID, "%.7s came after it", pull->head);
    int64_t results_ms;
    KP_TRY(store_runs_last_arrival(&results_ms, in->txn, in->owner->id, pull->number, pull->head,
                                   err));
    if (came_before(given->command, results_ms))
        return kp_fail(err, KP_INVALID, "these results came after it");

    acknowledgement_request request = {.source = {in->owner->id, .pull = pull->number},
                                       .pattern = "*",
                                       .by = given->command->comment.author,
                                       .reason = *given->argument ? given->argument
                                                                  : "accepted in a comment"};
    kp_acknowledgements made = {0};
    kp_status status = acknowledge_in(&made, lineage_of(in->txn, in->call->arena, in->owner->id),
                                      request, in->call->now_ms, err);
    if (status != KP_NOT_FOUND && status != KP_CONFLICT)
        KP_TRY(status);
    if (made.count == 0)
        return kp_fail(err, KP_INVALID, "there is nothing that can be accepted");
    *answer = kp_sprintf(in->call->arena, "%zu finding%s accepted", made.count,
                         made.count == 1 ? " is" : "s are");
    return KP_OK;
}

static kp_status approve(const char **answer, const order *given, kp_error *err)
{
    pull_request *pull = given->pull;
    size_t digits = strspn(given->argument, "0123456789abcdef");
    bool names_another =
        digits >= LEAST_SHA_DIGITS && strncmp(pull->head, given->argument, digits) != 0;
    /* A commit can be made to share a short id with another, so only a full one proves anything. */
    bool names_head = !names_another && digits == strlen(pull->head);
    if (names_another || (given->head_is_newer && !names_head))
        return kp_fail(err, KP_INVALID, "the head is now %s, which needs its own approval",
                       pull->head);
    if (!pull->from_fork)
        return kp_fail(err, KP_INVALID, "only a fork's pull request needs approval");
    pull->approved = pull->head;
    *answer = kp_sprintf(given->in->call->arena, "%.7s may run", pull->head);

    job_list jobs;
    KP_TRY(store_job_of_pull(&jobs, given->in->txn, pull, err));
    for (size_t i = 0; i < jobs.count; i++) {
        job *held = &jobs.items[i];
        if (held->state != JOB_HELD)
            continue;
        held->state = JOB_QUEUED;
        held->reason = NULL;
        given->in->outcome->job_id = held->id;
        KP_TRY(store_job_move(given->in->txn, held, given->in->call->now_ms, err));
    }
    return KP_OK;
}

kp_status command_obey(const intake *in, const stored_command *stored, kp_error *err)
{
    const forge_comment *command = &stored->comment;
    static const char *const verbs[] = {"run", "accept", "approve", NULL};
    static kp_status (*const actions[])(const char **, const order *, kp_error *) = {run, accept,
                                                                                     approve};
    kp_arena *arena = in->call->arena;
    pull_request pull;
    KP_TRY(store_pull_get(&pull, in->txn, in->owner->id, command->pull, err));
    size_t verb_size = strcspn(command->text, " ");
    const char *verb = kp_str_copy(arena, (kp_str){command->text, verb_size}), *answer = NULL;
    order given = {in, &pull, stored, trimmed(arena, kp_str_of(command->text + verb_size), " `"),
                   .head_is_newer = (stored->head && !kp_equal(stored->head, pull.head)) ||
                                    (command->created_ms && command->created_ms < pull.head_ms)};
    int index;
    kp_status status = kp_word_choose(&index, "the command", verb, verbs, err);
    if (status == KP_OK)
        status = actions[index](&answer, &given, err);
    if (status != KP_OK && status != KP_INVALID)
        return status;
    pull.note = kp_sprintf(arena, "%s wrote \"%s\": %s%s.", command->author, command->text,
                           status == KP_OK ? "" : "nothing was done, as ",
                           status == KP_OK ? answer : err->message);
    KP_TRY(store_pull_save(in->txn, &pull, err));
    return store_outbox_add_pull(in->txn, in->owner->id, pull.number, err);
}
