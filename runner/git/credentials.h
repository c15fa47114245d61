/* A runner's file of clone credentials, with a line for each host:
 *
 *     https://USER:TOKEN@HOST[:PORT]
 *     ssh://HOST[:PORT] key=FILE known_hosts=FILE
 *
 * git's credential-store reads the tokens from the file itself, so we never pass one on. */
#pragma once

#include "runner/git/address.h"

typedef struct {
    address place;
    const char *token;             /* As written, for HTTP. */
    const char *key, *known_hosts; /* For SSH; either may be NULL. */
} credential;

/* Zeroed, it has none. */
typedef struct {
    const char *path; /* Absolute. */
    bool group_can_read;
    KP_LIST(credential) hosts;
} credentials;

/* KP_INVALID for a bad line, which is not quoted, and for a file that everyone can read. */
KP_CHECKED kp_status credentials_read(credentials *out, kp_arena *arena, const char *path,
                                      kp_error *err);
/* The first line with just that scheme, host and port, or NULL. */
const credential *credentials_find(const credentials *known, const address *place);
/* Blots every token out of the message, in case a server has quoted it. */
void credentials_redact(const credentials *known, kp_error *err);
