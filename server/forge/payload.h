/* Reads what the forges' webhooks and replies have in common. */
#pragma once

#include "server/forge/forge.h"

/* One kind of webhook that we act on. A table of them ends with a NULL name. */
typedef struct {
    const char *name;
    const char *action_path; /* NULL if it has no actions. */
    void (*read)(forge_event *event, kp_arena *arena, kp_fields *fields, const char *action);
} payload_reader;

/* The JSON of a body, which may be a form with one field. */
kp_str payload_of(kp_arena *arena, kp_str body);
/* `given` is the value of `header`, or NULL. */
KP_CHECKED kp_status payload_verify(const char *header, const char *given, const char *expected,
                                    kp_error *err);
/* With no `delivery_id`, the body's hash stands for it. */
KP_CHECKED kp_status payload_parse(forge_event *out, kp_arena *arena, const payload_reader *readers,
                                   const char *name, const char *delivery_id, kp_str body,
                                   kp_error *err);

/* The object at `path`, to be read by itself. payload_end_part hands its failure up. */
kp_fields payload_part(kp_fields *fields, const char *path);
void payload_end_part(kp_fields *fields, const kp_fields *part, const char *path);

/* The strings that these give are copies in `arena`. */
const char *payload_string(kp_arena *arena, kp_fields *fields, const char *path);
const char *payload_first_line(kp_arena *arena, kp_fields *fields, const char *path);
/* NULL for an absent or empty field, and for the id of zeros that stands for no commit. */
const char *payload_commit(kp_arena *arena, kp_fields *fields, const char *path);
const char *payload_required_commit(kp_arena *arena, kp_fields *fields, const char *path);
/* Each is a string, or an object with the string at `key`. */
kp_strings payload_labels(kp_arena *arena, const kp_json *array, const char *key);

/* A required number, 1 or more. */
int64_t payload_id(kp_fields *fields, const char *path);
/* 0 if it is absent or is no time. */
int64_t payload_time(const kp_json *object, const char *path);
/* Whether both ids are there, and are the same. */
bool payload_same(kp_arena *arena, const kp_json *object, const char *path, const char *other_path);
/* Fills a push from `ref`, `before` and `after`; false if the event is to be ignored. For an
 * annotated tag `after` is the tag object, and `commit_path` leads to its commit. */
bool payload_push(forge_event *event, kp_arena *arena, kp_fields *fields, const char *commit_path);
/* Whether the action is among `wanted`, which ends with NULL. If not, the event says so. */
bool payload_wants(forge_event *event, kp_arena *arena, const char *action,
                   const char *const *wanted);
