/* A forge's webhook parser, given the body as each kind of event. What it accepts is complete. */
#include "core/model/measurement.h"
#include "server/forge/forge.h"
#include "tests/fuzz/fuzz.h"

static bool is_sha_or_absent(const char *commit)
{
    return !commit || kp_is_sha(commit);
}

static void check(const forge_event *event)
{
    const forge_pull *pull = &event->pull;
    const forge_push *push = &event->push;
    const forge_merge_group *group = &event->group;
    const forge_comment *comment = &event->comment;
    FUZZ_CHECK(event->name && event->delivery_id);
    FUZZ_CHECK((event->kind == EVENT_IGNORED) == (event->why_ignored != NULL));
    if (event->kind == EVENT_PULL)
        FUZZ_CHECK(pull->number > 0 && kp_is_sha(pull->head) && is_sha_or_absent(pull->base) &&
                   is_sha_or_absent(pull->before) && *pull->base_branch &&
                   kp_after(pull->fetch_ref, "refs/"));
    if (event->kind == EVENT_PUSH)
        FUZZ_CHECK(push->ref && is_sha_or_absent(push->head) && is_sha_or_absent(push->before));
    if (event->kind == EVENT_MERGE_GROUP)
        FUZZ_CHECK(kp_is_sha(group->head) && kp_is_sha(group->base) && group->pull >= 0 &&
                   kp_after(group->fetch_ref, "refs/"));
    if (event->kind == EVENT_COMMENT)
        FUZZ_CHECK(comment->id > 0 && comment->pull > 0 && comment->text && comment->author);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const events[] = {"pull_request",  "push",     "merge_group",
                                         "issue_comment", "delete",   "Merge Request Hook",
                                         "Push Hook",     "Note Hook"};
    kp_arena arena = {0};
    kp_error err;
    const forge *kind;
    FUZZ_CHECK(forge_find(&kind, fuzz_variant() ? fuzz_variant() : "github", &err) == KP_OK);
    forge_delivery delivery = {.body = {(const char *)data, size}};
    for (size_t i = 0; i < KP_COUNT(events); i++) {
        forge_event event;
        kp_properties_set(&delivery.headers, &arena, kp_sprintf(&arena, "x-%s-event", kind->name),
                          events[i]);
        if (kind->parse(&event, &arena, &delivery, &err) == KP_OK)
            check(&event);
    }
    kp_arena_free(&arena);
    return 0;
}
