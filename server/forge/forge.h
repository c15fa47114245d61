/* Turns a forge's webhooks into events. Each forge is one file here and one row of the table. */
#pragma once

#include "core/model/properties.h"

typedef struct {
    kp_properties headers; /* Names are in lower case. */
    kp_str body;
} forge_delivery;

typedef enum { EVENT_IGNORED, EVENT_PULL_UPDATED, EVENT_PULL_CLOSED, EVENT_PUSH } forge_event_kind;

/* Holds no address: what to fetch comes from the project's settings alone. */
typedef struct {
    forge_event_kind kind;
    const char *why_ignored;
    const char *delivery_id; /* The same in a redelivery. */
    const char *title;       /* May be NULL. */

    const char *head;   /* NULL if a push deleted the ref. */
    const char *before; /* The head or tip that it replaced; NULL if none or unknown. */
    const char *head_ref;

    /* For a push. */
    bool is_tag, forced;
    const char *default_branch; /* May be NULL. */

    /* For a pull request. */
    int64_t number;
    const char *base, *base_branch;
    const char *fetch_ref; /* Where its head is in the project's own repository. */
    bool from_fork;
    int64_t updated_ms; /* By the forge's clock; 0 if unknown. */
} forge_event;

typedef struct {
    const char *name;
    /* KP_UNAUTHORIZED unless the sender knew the secret. */
    kp_status (*verify)(kp_arena *arena, const forge_delivery *delivery, const char *secret,
                        kp_error *err);
    /* KP_INVALID if an event that we act on lacks what we need. */
    kp_status (*parse)(forge_event *out, kp_arena *arena, const forge_delivery *delivery,
                       kp_error *err);
} forge;

extern const forge forge_github;

/* KP_INVALID lists the known names. */
KP_CHECKED kp_status forge_find(const forge **out, const char *name, kp_error *err);
