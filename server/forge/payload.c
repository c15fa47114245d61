#include "server/forge/payload.h"

#include "core/base/crypto.h"
#include "core/base/date.h"
#include "core/model/measurement.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kp_str payload_of(kp_arena *arena, kp_str body)
{
    static const char field[] = "payload=";
    if (body.size < strlen(field) || memcmp(body.data, field, strlen(field)) != 0)
        return body;
    char *decoded = KP_NEW(arena, char, body.size);
    size_t size = 0;
    for (size_t i = strlen(field); i < body.size && body.data[i] != '&'; i++) {
        const char *at = body.data + i;
        if (at[0] == '%' && i + 2 < body.size && isxdigit((unsigned char)at[1]) &&
            isxdigit((unsigned char)at[2])) {
            decoded[size++] = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            i += 2;
        } else {
            decoded[size++] = (char)(at[0] == '+' ? ' ' : at[0]);
        }
    }
    return (kp_str){decoded, size};
}

kp_status payload_verify(const char *header, const char *given, const char *expected, kp_error *err)
{
    if (!given || !*given)
        return kp_fail(err, KP_UNAUTHORIZED, "%s is missing; give the webhook the project's secret",
                       header);
    if (!kp_secret_equal(given, expected))
        return kp_fail(err, KP_UNAUTHORIZED, "%s does not match the project's secret", header);
    return KP_OK;
}

kp_status payload_parse(forge_event *out, kp_arena *arena, const payload_reader *readers,
                        const char *name, const char *delivery_id, kp_str body, kp_error *err)
{
    *out = (forge_event){.name = name, .delivery_id = delivery_id};
    if (!delivery_id || !*delivery_id)
        out->delivery_id = kp_sha256(arena, body);
    const payload_reader *reader = readers;
    while (reader->name && !kp_equal(reader->name, name))
        reader++;
    if (!reader->name) {
        out->why_ignored = kp_sprintf(arena, "a \"%s\" event starts no job", name);
        return KP_OK;
    }

    const kp_json *root;
    KP_TRY(kp_json_parse(&root, arena, payload_of(arena, body), err));
    kp_fields fields = kp_fields_of(root, err);
    const char *action =
        reader->action_path ? kp_field_string(&fields, reader->action_path, "") : "";
    if (*action)
        out->name = kp_sprintf(arena, "%s.%s", name, action);
    reader->read(out, arena, &fields, action);
    return fields.status;
}

kp_fields payload_part(kp_fields *fields, const char *path)
{
    const kp_json *object = kp_field_object(fields, path);
    if (!object)
        kp_fields_fail(fields, "\"%s\" is required", path);
    return (kp_fields){object, fields->err, fields->status};
}

void payload_end_part(kp_fields *fields, const kp_fields *part, const char *path)
{
    if (fields->status == KP_OK && part->status != KP_OK)
        fields->status = kp_context(fields->err, part->status, "%s", path);
}

const char *payload_string(kp_arena *arena, kp_fields *fields, const char *path)
{
    return kp_strdup(arena, kp_field_string(fields, path, NULL));
}

const char *payload_first_line(kp_arena *arena, kp_fields *fields, const char *path)
{
    const char *text = kp_field_string(fields, path, NULL);
    return text ? kp_str_copy(arena, (kp_str){text, strcspn(text, "\r\n")}) : NULL;
}

const char *payload_commit(kp_arena *arena, kp_fields *fields, const char *path)
{
    const char *sha = kp_field_string(fields, path, "");
    if (*sha && !kp_is_sha(sha))
        kp_fields_fail(fields, "\"%s\" must be a full commit id", path);
    return sha[strspn(sha, "0")] ? kp_strdup(arena, sha) : NULL;
}

const char *payload_required_commit(kp_arena *arena, kp_fields *fields, const char *path)
{
    const char *sha = payload_commit(arena, fields, path);
    if (!sha)
        kp_fields_fail(fields, "\"%s\" is required", path);
    return sha;
}

kp_strings payload_labels(kp_arena *arena, const kp_json *array, const char *key)
{
    kp_strings labels = {0};
    KP_JSON_EACH (item, array) {
        const char *name =
            kp_json_as_string(kp_json_is_object(item) ? kp_json_at(item, key) : item);
        if (name)
            *KP_PUSH(arena, &labels) = kp_strdup(arena, name);
    }
    return labels;
}

int64_t payload_id(kp_fields *fields, const char *path)
{
    int64_t id = kp_field_int(fields, path, 0);
    if (id < 1)
        kp_fields_fail(fields, "\"%s\" must be 1 or more", path);
    return id;
}

int64_t payload_time(const kp_json *object, const char *path)
{
    enum { DATE_SIZE = sizeof "2000-01-01" - 1 };
    const char *given = kp_json_as_string(kp_json_at(object, path));
    char text[64];
    snprintf(text, sizeof text, "%s", given ? given : "");
    /* GitLab's webhooks say "2000-01-01 12:00:00 UTC". */
    if (strlen(text) > DATE_SIZE && text[DATE_SIZE] == ' ')
        text[DATE_SIZE] = 'T';
    char *zone = strstr(text, " UTC");
    if (zone)
        memcpy(zone, "Z", sizeof "Z");
    int64_t unix_ms;
    return kp_parse_time(&unix_ms, text) && unix_ms > 0 ? unix_ms : 0;
}

bool payload_same(kp_arena *arena, const kp_json *object, const char *path, const char *other_path)
{
    const char *id = kp_json_as_text(arena, kp_json_at(object, path));
    return id && kp_equal(id, kp_json_as_text(arena, kp_json_at(object, other_path)));
}

bool payload_push(forge_event *event, kp_arena *arena, kp_fields *fields, const char *commit_path)
{
    const char *ref = kp_field_required(fields, "ref");
    forge_push *push = &event->push;
    push->is_tag = kp_after(ref, "refs/tags/");
    push->ref = kp_after(ref, push->is_tag ? "refs/tags/" : "refs/heads/");
    if (!push->ref || !*push->ref) {
        event->why_ignored = kp_sprintf(arena, "%s is neither a branch nor a tag", ref);
        return false;
    }
    event->kind = EVENT_PUSH;
    kp_field_required(fields, "after");
    push->head = payload_commit(arena, fields, "after");
    const char *tagged =
        push->head && push->is_tag ? payload_commit(arena, fields, commit_path) : NULL;
    if (tagged)
        push->head = tagged;
    push->before = payload_commit(arena, fields, "before");
    return true;
}

bool payload_wants(forge_event *event, kp_arena *arena, const char *action,
                   const char *const *wanted)
{
    if (kp_word_index(action, wanted) >= 0)
        return true;
    event->why_ignored = kp_sprintf(arena, "the action \"%s\" starts no job", action);
    return false;
}
