/* Prints one of the API's paged lists, whole. */
#pragma once

#include "core/client/client.h"

typedef struct {
    const char *name;           /* Of the route, and of the array in its reply. */
    const char *const *columns; /* The fields to print; ends with NULL. */
    bool as_json;
} listing;

KP_CHECKED kp_status listing_print(kp_arena *arena, kp_client *client, listing what, kp_error *err);
