/* Where a repository is: a path, or a URL that is safe to show and to hand to git. */
#pragma once

#include "core/base/str.h"

typedef struct {
    const char *text;   /* An HTTP address has lost its user name and password. */
    const char *scheme; /* http, https, ssh or git; NULL for a path on this machine. */
    const char *host;   /* With its port, if it names one. */
    const char *path;   /* The end of `text`. */
} address;

/* Takes what git clone does, except remote helpers such as ext::. An error never quotes the text,
 * which may hold a password. */
KP_CHECKED kp_status address_parse(address *out, kp_arena *arena, const char *text, kp_error *err);
/* The same for a submodule's URL, where ./ and ../ start from `parent`, and stay on its host. */
KP_CHECKED kp_status address_resolve(address *out, kp_arena *arena, const address *parent,
                                     const char *text, kp_error *err);
