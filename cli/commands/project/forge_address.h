/* What a repository's address says about its forge. */
#pragma once

#include "core/base/str.h"

/* All but `name` and `clone_url` are NULL where the address does not tell, as for a path. */
typedef struct {
    const char *name;      /* The last part, as git clone names its folder. */
    const char *clone_url; /* The address, or an absolute path. */
    const char *kind;
    const char *site; /* https://HOST */
    const char *repo; /* OWNER/NAME */
    const char *api_url;
} forge_address;

/* `kind` is the user's choice of forge, or NULL to go by the host's name. */
forge_address forge_address_of(kp_arena *arena, const char *repository, const char *kind);
