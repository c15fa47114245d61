/* Makes a forge's API calls for the tests. Each line of input is JSON: first the settings, and then
 * calls. Each is answered with one line. */
#include "server/forge/forge.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const forge *kind;
    forge_client *client;
    kp_arena *arena;
    kp_fields *given;
    kp_writer *reply;
} session;

static const char *text(const session *self, const char *name)
{
    return kp_field_string(self->given, name, NULL);
}

static int64_t number(const session *self, const char *name)
{
    return kp_field_int(self->given, name, 0);
}

static void write_pull(kp_writer *reply, const char *key, const forge_pull *pull)
{
    kp_write_object(reply, key);
    kp_write_int(reply, "number", pull->number);
    kp_write_string(reply, "title", pull->title);
    kp_write_string(reply, "head", pull->head);
    kp_write_string(reply, "base_branch", pull->base_branch);
    kp_write_array(reply, "labels");
    for (size_t i = 0; i < pull->labels.count; i++)
        kp_write_string(reply, NULL, pull->labels.items[i]);
    kp_write_array_end(reply);
    kp_write_bool(reply, "open", pull->open);
    kp_write_bool(reply, "draft", pull->draft);
    kp_write_bool(reply, "from_fork", pull->from_fork);
    kp_write_object_end(reply);
}

static void write_push(kp_writer *reply, const forge_push *push)
{
    kp_write_object(reply, "result");
    kp_write_string(reply, "ref", push->ref);
    kp_write_string(reply, "head", push->head);
    kp_write_string(reply, "title", push->title);
    kp_write_string(reply, "default_branch", push->default_branch);
    kp_write_object_end(reply);
}

static void write_comment(kp_writer *reply, const char *key, const forge_comment *comment)
{
    kp_write_object(reply, key);
    kp_write_int(reply, "pull", comment->pull);
    kp_write_string(reply, "text", comment->text);
    kp_write_string(reply, "author", comment->author);
    kp_write_int(reply, "author_id", comment->author_id);
    kp_write_object_end(reply);
}

static kp_status receive(const session *self, kp_error *err)
{
    forge_delivery delivery = {.body = kp_str_of(text(self, "body"))};
    forge_event event;
    KP_TRY(kp_properties_read(&delivery.headers, self->arena,
                              kp_field_object(self->given, "headers"), err));
    KP_TRY(self->kind->verify(self->arena, &delivery, text(self, "secret"), err));
    KP_TRY(self->kind->parse(&event, self->arena, &delivery, err));
    if (event.kind == EVENT_PULL)
        write_pull(self->reply, "result", &event.pull);
    if (event.kind == EVENT_PUSH)
        write_push(self->reply, &event.push);
    if (event.kind == EVENT_COMMENT)
        write_comment(self->reply, "result", &event.comment);
    return KP_OK;
}

static kp_status post_check(const session *self, kp_error *err)
{
    static const char *const states[] = {"queued", "running", "pass",      "neutral",
                                         "fail",   "error",   "cancelled", NULL};
    forge_check check = {.name = "kernelpace",
                         .commit = text(self, "commit"),
                         .branch = text(self, "branch"),
                         .state = kp_field_choice(self->given, "state", states, 0),
                         .description = kp_field_string(self->given, "description", "Some words"),
                         .details = text(self, "details"),
                         .url = text(self, "url"),
                         .pull = number(self, "pull")};
    return self->kind->post_check(self->client, self->arena, &check, err);
}

static kp_status find_comment(const session *self, kp_error *err)
{
    int64_t id;
    KP_TRY(self->kind->find_comment(&id, self->client, self->arena, number(self, "pull"),
                                    text(self, "marker"), err));
    kp_write_int(self->reply, "result", id);
    return KP_OK;
}

static kp_status save_comment(const session *self, kp_error *err)
{
    int64_t id = number(self, "id");
    KP_TRY(self->kind->save_comment(&id, self->client, self->arena, number(self, "pull"),
                                    text(self, "text"), err));
    kp_write_int(self->reply, "result", id);
    return KP_OK;
}

static kp_status author_may_write(const session *self, kp_error *err)
{
    bool may;
    forge_comment comment = {.author = text(self, "author"),
                             .author_id = number(self, "author_id")};
    KP_TRY(self->kind->author_may_write(&may, self->client, self->arena, &comment, err));
    kp_write_bool(self->reply, "result", may);
    return KP_OK;
}

static kp_status get_pull(const session *self, kp_error *err)
{
    forge_pull pull;
    KP_TRY(self->kind->get_pull(&pull, self->client, self->arena, number(self, "pull"), err));
    write_pull(self->reply, "result", &pull);
    return KP_OK;
}

static kp_status list_pulls(const session *self, kp_error *err)
{
    forge_pulls pulls;
    KP_TRY(
        self->kind->list_pulls(&pulls, self->client, self->arena, number(self, "since_ms"), err));
    kp_write_array(self->reply, "result");
    for (size_t i = 0; i < pulls.count; i++)
        write_pull(self->reply, NULL, &pulls.items[i]);
    kp_write_array_end(self->reply);
    return KP_OK;
}

static kp_status list_comments(const session *self, kp_error *err)
{
    forge_comments comments;
    KP_TRY(self->kind->list_comments(&comments, self->client, self->arena, number(self, "pull"),
                                     number(self, "since_ms"), err));
    kp_write_array(self->reply, "result");
    for (size_t i = 0; i < comments.count; i++)
        write_comment(self->reply, NULL, &comments.items[i]);
    kp_write_array_end(self->reply);
    return KP_OK;
}

static kp_status get_branch(const session *self, kp_error *err)
{
    forge_push push;
    KP_TRY(self->kind->get_branch(&push, self->client, self->arena, text(self, "branch"), err));
    write_push(self->reply, &push);
    return KP_OK;
}

static kp_status open_link(session *self, kp_arena *lasting, kp_error *err)
{
    forge_settings settings = {text(self, "kind"),  text(self, "api_url"), text(self, "repo"),
                               text(self, "token"), text(self, "app_id"),  text(self, "app_key")};
    KP_TRY(forge_find(&self->kind, settings.kind, err));
    return forge_client_open(&self->client, lasting, &settings, NULL, NULL, err);
}

static kp_status obey(session *self, kp_arena *lasting, const char *line, kp_error *err)
{
    static const struct {
        const char *name;
        kp_status (*make)(const session *self, kp_error *err);
    } calls[] = {{"receive", receive},
                 {"post_check", post_check},
                 {"find_comment", find_comment},
                 {"save_comment", save_comment},
                 {"author_may_write", author_may_write},
                 {"get_pull", get_pull},
                 {"list_pulls", list_pulls},
                 {"list_comments", list_comments},
                 {"get_branch", get_branch}};
    const kp_json *root;
    KP_TRY(kp_json_parse(&root, self->arena, kp_str_of(line), err));
    *self->given = kp_fields_of(root, err);
    if (!self->client)
        return open_link(self, lasting, err);
    for (size_t i = 0; i < KP_COUNT(calls); i++)
        if (kp_equal(calls[i].name, text(self, "call")))
            return calls[i].make(self, err);
    return kp_fail(err, KP_INVALID, "no such call");
}

int main(void)
{
    static const char *const statuses[KP_FAILED + 1] = {
        [KP_OK] = "ok",
        [KP_INVALID] = "invalid",
        [KP_UNAUTHORIZED] = "unauthorized",
        [KP_FORBIDDEN] = "forbidden",
        [KP_NOT_FOUND] = "not found",
        [KP_UNAVAILABLE] = "unavailable",
        [KP_FAILED] = "failed",
    };
    kp_arena lasting = {0}, arena = {0};
    kp_fields given;
    kp_writer reply;
    session self = {.arena = &arena, .given = &given, .reply = &reply};
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0; kp_arena_free(&arena)) {
        kp_error err = {0};
        reply = kp_writer_new(&arena);
        kp_write_object(&reply, NULL);
        kp_write_string(&reply, "status", statuses[obey(&self, &lasting, line, &err)]);
        kp_write_string(&reply, "message", err.message);
        kp_write_int(&reply, "retry_after_ms",
                     self.client ? forge_client_retry_after_ms(self.client) : 0);
        kp_write_object_end(&reply);
        puts(kp_buf_text(&reply.text));
        fflush(stdout);
    }
    free(line);
    kp_arena_free(&lasting);
    return 0;
}
