/* Hashes and secrets, as lower-case hex, and signed tokens. Safe from any thread. */
#pragma once

#include "core/base/str.h"

char *kp_sha256(kp_arena *arena, kp_str bytes);
char *kp_hmac_sha256(kp_arena *arena, const char *key, kp_str bytes);
/* Hashes at most the first `limit_bytes`. NULL if the file cannot be read. */
char *kp_sha256_file(kp_arena *arena, const char *path, size_t limit_bytes);

/* 160 bits from the system's generator. */
char *kp_random_secret(kp_arena *arena);
bool kp_random_bit(void);
/* Takes the same time wherever the two differ. */
bool kp_secret_equal(const char *a, const char *b);

/* A JSON Web Token that holds `claims`, signed with RS256. KP_INVALID unless `key_pem` is an RSA
 * private key with no passphrase. */
KP_CHECKED kp_status kp_jwt_rs256(const char **out, kp_arena *arena, const char *key_pem,
                                  kp_str claims, kp_error *err);

/* The S256 challenge of RFC 7636 for an OAuth code verifier. */
char *kp_code_challenge(kp_arena *arena, const char *verifier);

/* Encrypts with AES-256-GCM, under a key that only a holder of the random `secret` can derive. */
kp_str kp_seal(kp_arena *arena, const char *secret, const char *text);
/* NULL if it was sealed with another secret, or has been changed. */
char *kp_unseal(kp_arena *arena, const char *secret, kp_str sealed);
