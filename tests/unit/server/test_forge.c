#include "core/base/crypto.h"
#include "core/base/file.h"
#include "server/forge/client.h"
#include "tests/unit/testing.h"

#include <glob.h>
#include <inttypes.h>
#include <unistd.h>

#define REAL_BODIES KERNELPACE_SOURCE_DIR "/../shared/data/webhooks"
#define OWN_BODIES KERNELPACE_SOURCE_DIR "/tests/fuzz/seeds/server_webhooks"

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static const char *describe_pull(kp_arena *arena, const forge_pull *pull)
{
    kp_buf text = {.arena = arena};
    kp_buf_printf(&text, "%s %.4s..%.4s into %s at %.4s, %" PRId64 "%s%s%s", pull->fetch_ref,
                  or_dash(pull->before), pull->head, pull->base_branch, or_dash(pull->base),
                  pull->updated_ms / 1000, pull->open ? "" : " closed", pull->draft ? " draft" : "",
                  pull->from_fork ? " fork" : "");
    for (size_t i = 0; i < pull->labels.count; i++)
        kp_buf_printf(&text, " [%s]", pull->labels.items[i]);
    return kp_buf_text(&text);
}

static const char *describe(kp_arena *arena, const forge_event *event)
{
    const forge_push *push = &event->push;
    const forge_merge_group *group = &event->group;
    const forge_comment *comment = &event->comment;
    switch (event->kind) {
    case EVENT_PULL:
        return describe_pull(arena, &event->pull);
    case EVENT_PUSH:
        return kp_sprintf(arena, "%s %s %.4s..%.4s%s", push->is_tag ? "tag" : "branch", push->ref,
                          or_dash(push->before), or_dash(push->head),
                          push->forced ? " forced" : "");
    case EVENT_MERGE_GROUP:
        return kp_sprintf(arena, "queue %s %.4s..%.4s into %s for %" PRId64 "%s", group->fetch_ref,
                          group->base, group->head, group->base_branch, group->pull,
                          group->withdrawn ? " withdrawn" : "");
    case EVENT_COMMENT:
        return kp_sprintf(arena, "comment %" PRId64 " on %" PRId64 " by %s %" PRId64 ": %s",
                          comment->id, comment->pull, comment->author, comment->author_id,
                          comment->text);
    default:
        return event->why_ignored;
    }
}

static forge_delivery delivery_of(kp_arena *arena, const char *header, const char *value,
                                  kp_str body)
{
    forge_delivery delivery = {.body = body};
    kp_properties_set(&delivery.headers, arena, header, value);
    return delivery;
}

/* A file is FORGE/EVENT.json or FORGE/EVENT-ANYTHING.json. */
static kp_status parse_file(forge_event *out, kp_arena *arena, const char *folder, const char *name,
                            kp_error *err)
{
    static const kp_property hooks[] = {{"merge_request", "Merge Request Hook"},
                                        {"note", "Note Hook"},
                                        {"push", "Push Hook"},
                                        {"tag_push", "Tag Push Hook"}};
    kp_str body;
    KP_TRY(kp_file_read(&body, arena, kp_sprintf(arena, "%s/%s.json", folder, name), 1 << 20, err));
    const char *sender = kp_str_copy(arena, (kp_str){name, strcspn(name, "/")});
    name += strlen(sender) + 1;
    const char *event = kp_str_copy(arena, (kp_str){name, strcspn(name, "-")});
    const forge *kind;
    KP_TRY(forge_find(&kind, kp_equal(sender, "forgejo") ? "gitea" : sender, err));
    for (size_t i = 0; kind == &forge_gitlab && i < KP_COUNT(hooks); i++)
        event = kp_equal(event, hooks[i].key) ? hooks[i].value : event;
    forge_delivery delivery =
        delivery_of(arena, kp_sprintf(arena, "x-%s-event", sender), event, body);
    return kind->parse(out, arena, &delivery, err);
}

/* The table must have a row for each file. */
static void expect_events(kp_arena *arena, const char *folder, const kp_property *rows,
                          size_t count, kp_error *err)
{
    glob_t files;
    assert_int_equal(glob(kp_sprintf(arena, "%s/*/*.json", folder), 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, count);
    globfree(&files);
    for (size_t i = 0; i < count; i++) {
        forge_event event;
        const char *seen = parse_file(&event, arena, folder, rows[i].key, err) == KP_OK
                               ? describe(arena, &event)
                               : err->message;
        REQUIRE(kp_equal(seen, rows[i].value), "%s gives: %s", rows[i].key, seen);
    }
}

TEST(every_real_body_gives_its_event)
{
    static const kp_property rows[] = {
        {"forgejo/pull_request-merged",
         "refs/pull/1/head -..d555 into main at f244, 1701801331 closed"},
        {"forgejo/pull_request-synchronized",
         "refs/pull/2/head -..788e into main at 29be, 1708562523 [Kind/Bug] [Kind/Security]"},
        {"forgejo/push-branch", "branch fdsafdsa -..28c3"},
        {"github/issue_comment-created", "the comment is not on a pull request"},
        {"github/issue_comment-on-pull-request",
         "comment 546616131 on 3 by chhsia0 4643017: /build"},
        {"github/ping", "a \"ping\" event starts no job"},
        {"github/pull_request-closed-merged",
         "refs/pull/62/head -..c88b into main at 26fd, 1701801259 closed"},
        {"github/pull_request-closed",
         "refs/pull/2/head -..ec26 into master at f95f, 1557933678 closed [bug]"},
        {"github/pull_request-converted_to_draft",
         "refs/pull/2/head -..ec26 into master at f95f, 1557933678 draft [bug]"},
        {"github/pull_request-edited-base",
         "refs/pull/88/head -..bb65 into 4.3 at 137f, 1605684151 draft [rest api]"},
        {"github/pull_request-labeled",
         "refs/pull/2/head -..ec26 into master at f95f, 1557933635 [bug]"},
        {"github/pull_request-opened-from-fork",
         "refs/pull/342/head -..528b into master at 724a, 1558449050 fork"},
        {"github/pull_request-opened-null-body",
         "refs/pull/2/head -..ec26 into master at f95f, 1557933633 [bug]"},
        {"github/pull_request-opened",
         "refs/pull/2/head -..ec26 into master at f95f, 1557933633 [bug]"},
        {"github/pull_request-ready_for_review",
         "refs/pull/2/head -..ec26 into master at f95f, 1557933678 [bug]"},
        {"github/pull_request-reopened",
         "refs/pull/2/head -..ec26 into master at f95f, 1557933633 [bug]"},
        {"github/pull_request-synchronize-from-fork",
         "refs/pull/4418/head 9d6a..98c7 into master at 7736, 1744023933 fork"},
        {"github/pull_request-synchronize",
         "refs/pull/2/head f95f..ec26 into master at f95f, 1557933633 [bug]"},
        {"github/push-branch-delete", "branch feature-branch d2b7..-"},
        {"github/push-forced", "branch main 5ea7..f722 forced"},
        {"github/push-new-branch", "branch master -..6113"},
        {"github/push-normal", "branch main 2f78..3667"},
        {"github/push-tag-delete", "tag v0.0.1 d2b7..-"},
        {"github/push-tag", "tag v0.0.1 -..d2b7"},
        {"gitlab/merge_request-closed-from-fork",
         "refs/merge-requests/19/head -..769b into master at -, 1651849886 closed fork"},
        {"gitlab/merge_request-edited",
         "refs/merge-requests/3/head -..2f76 into main at -, 1754431290 [documentation]"},
        {"gitlab/merge_request-merged",
         "refs/merge-requests/4/head -..3e4d into main at -, 1701801780 closed"},
        {"gitlab/merge_request-opened",
         "refs/merge-requests/3/head -..2f76 into main at -, 1754430507 [documentation]"},
        {"gitlab/merge_request-reopened",
         "refs/merge-requests/1/head -..36b5 into main at -, 1754405066 [documentation]"},
        {"gitlab/merge_request-updated",
         "refs/merge-requests/3/head 8b64..c136 into main at -, 1642434459"},
        {"gitlab/note-on-merge-request", "comment 50772616 on 1 by sytses 51764: lgtm"},
        {"gitlab/push-branch-delete", "branch feature c4c7..-"},
        {"gitlab/push-subgroup", "branch master 9217..2adc"},
        {"gitlab/push", "branch master 9217..2adc"},
        {"gitlab/tag_push", "tag v1.0.0 -..2adc"},
    };
    if (access(REAL_BODIES, R_OK) != 0)
        skip();
    expect_events(arena, REAL_BODIES, rows, KP_COUNT(rows), err);
}

TEST(every_body_of_our_own_gives_its_event)
{
    static const kp_property rows[] = {
        {"github/merge_group",
         "queue refs/heads/gh-readonly-queue/main/pr-12-aaaa aaaa..bbbb into main for 12"},
        {"github/merge_group-destroyed", "queue refs/heads/gh-readonly-queue/main/pr-12-aaaa "
                                         "aaaa..bbbb into main for 12 withdrawn"},
        {"github/pull_request-deleted-fork",
         "refs/pull/3/head -..bbbb into main at aaaa, 0 fork [perf]"},
        {"github/pull_request-assigned", "the action \"assigned\" starts no job"},
        {"github/pull_request-bad-head", "pull_request: \"head.sha\" must be a full commit id"},
        {"github/push-annotated-tag", "tag v1 -..bbbb"},
        {"github/push-notes", "refs/notes/x is neither a branch nor a tag"},
        {"github/issue_comment-edited", "the action \"edited\" starts no job"},
        {"gitea/issue_comment", "comment 5 on 3 by writer 9: /kernelpace run"},
        {"gitea/pull_request-agit", "refs/pull/3/head -..bbbb into main at aaaa, 0 fork"},
        {"gitea/pull_request-agit-flow", "refs/pull/3/head -..bbbb into main at aaaa, 0 fork"},
        {"gitea/pull_request-wip", "refs/pull/3/head -..bbbb into main at aaaa, 0 draft"},
        {"gitea/delete", "branch topic/one -..-"},
        {"gitlab/merge_request-draft",
         "refs/merge-requests/3/head cccc..bbbb into main at -, 1767225600 draft [perf]"},
        {"gitlab/merge_request-approved", "the action \"approved\" starts no job"},
        {"gitlab/merge_request-empty", "the merge request has no commit"},
        {"gitlab/note", "comment 5 on 3 by writer 9: /kernelpace run"},
        {"gitlab/note-edited", "the action \"update\" starts no job"},
        {"gitlab/note-on-issue", "the note is not a person's comment on a merge request"},
        {"gitlab/tag_push", "tag v1 -..bbbb"},
    };
    expect_events(arena, OWN_BODIES, rows, KP_COUNT(rows), err);
}

TEST(each_forge_has_its_own_proof)
{
    kp_str json = kp_str_of("{\"a\": 1}"), form = kp_str_of("payload=%7B%22a%22%3A+1%7D");
    const char *of_json = kp_hmac_sha256(arena, "secret", json);
    const struct {
        const forge *kind;
        const char *header, *value;
        kp_str body;
    } proofs[] = {
        {&forge_github, "x-hub-signature-256",
         kp_sprintf(arena, "sha256=%s", kp_hmac_sha256(arena, "secret", form)), form},
        {&forge_gitlab, "x-gitlab-token", "secret", json},
        {&forge_gitea, "x-gitea-signature", of_json, json},
        {&forge_gitea, "x-forgejo-signature", of_json, form},
    };
    for (size_t i = 0; i < KP_COUNT(proofs); i++) {
        const forge *kind = proofs[i].kind;
        forge_delivery delivery =
            delivery_of(arena, proofs[i].header, proofs[i].value, proofs[i].body);
        assert_ok(kind->verify(arena, &delivery, "secret", err));
        assert_fails(kind->verify(arena, &delivery, "secre", err), KP_UNAUTHORIZED,
                     "does not match");
        delivery = delivery_of(arena, proofs[i].header, "", proofs[i].body);
        assert_fails(kind->verify(arena, &delivery, "", err), KP_UNAUTHORIZED, "is missing");
    }
}

TEST(the_api_is_found_from_the_sites_address_or_its_own)
{
    static const char *const rows[][3] = {
        {"github", NULL, "https://api.github.com"},
        {"github", "https://github.com/", "https://api.github.com"},
        {"github", "https://team.ghe.com", "https://api.team.ghe.com"},
        {"github", "https://git.invalid", "https://git.invalid/api/v3"},
        {"github", "https://git.invalid/api/v3/", "https://git.invalid/api/v3"},
        {"github", "http://127.0.0.1:8", "http://127.0.0.1:8"},
        {"gitlab", NULL, "https://gitlab.com/api/v4"},
        {"gitlab", "https://git.invalid/lab", "https://git.invalid/lab/api/v4"},
        {"gitea", "https://git.invalid/api/v1", "https://git.invalid/api/v1"},
    };
    for (size_t i = 0; i < KP_COUNT(rows); i++) {
        forge_client *client;
        forge_settings settings = {rows[i][0], rows[i][1], "a/b", .token = "t"};
        assert_ok(forge_client_open(&client, arena, &settings, NULL, NULL, err));
        assert_string_equal(client->api_url, rows[i][2]);
    }
}

TEST(a_wrong_setting_is_named)
{
    static const struct {
        forge_settings settings;
        const char *cause;
    } rows[] = {
        {{.kind = "svn"}, "github, gitlab or gitea"},
        {{"gitea", .repo = "a/b", .token = "t"}, "api_url is required"},
        {{"github", .api_url = "git.invalid"}, "api_url must"},
        {{"github", .api_url = "https://me:word@git.invalid"}, "no password"},
        {{"github", .token = "t"}, "repo must"},
        {{"github", .repo = "a/b/c"}, "owner/name"},
        {{"github", .repo = "../user"}, "repo must"},
        {{"gitlab", .repo = "a//b"}, "repo must"},
        {{"github", .repo = "a/b", .token = "t\r\nHost: x"}, "token must"},
        {{"github", .repo = "a/b", .app_id = "1"}, "both app_id and app_key"},
        {{"github", .repo = "a/b", .app_id = "1", .app_key = "key"}, "app_key: expected an RSA"},
        {{"gitlab", .repo = "a/b", .app_id = "1", .app_key = "key"}, "for GitHub"},
    };
    for (size_t i = 0; i < KP_COUNT(rows); i++)
        assert_fails(forge_check_settings(arena, &rows[i].settings, err), KP_INVALID,
                     rows[i].cause);
    assert_ok(forge_check_settings(arena, &(forge_settings){.kind = "gitea"}, err));
}

TEST(a_cut_keeps_whole_characters)
{
    assert_string_equal(client_cut(arena, "a€€", 7, 3), "a€€");
    assert_string_equal(client_cut(arena, "a€€", 6, 9), "a...");
    assert_string_equal(client_cut(arena, "€€€€€€", 99, 5), "€€...");
    assert_string_equal(client_cut(arena, "a\xff", 9, 9), "a?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_real_body_gives_its_event),
        cmocka_unit_test(every_body_of_our_own_gives_its_event),
        cmocka_unit_test(each_forge_has_its_own_proof),
        cmocka_unit_test(the_api_is_found_from_the_sites_address_or_its_own),
        cmocka_unit_test(a_wrong_setting_is_named),
        cmocka_unit_test(a_cut_keeps_whole_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
