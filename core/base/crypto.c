#include "core/base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Going on would mean guessable tokens or signatures that anyone can forge. */
static void require(bool worked)
{
    if (worked)
        return;
    fputs("kernelpace: OpenSSL cannot hash or give random bytes\n", stderr);
    abort();
}

static char *hex(kp_arena *arena, const unsigned char *bytes, size_t size)
{
    char *text = KP_NEW(arena, char, 2 * size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

char *kp_sha256(kp_arena *arena, kp_str bytes)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    require(EVP_Digest(bytes.data, bytes.size, digest, NULL, EVP_sha256(), NULL));
    return hex(arena, digest, sizeof digest);
}

char *kp_hmac_sha256(kp_arena *arena, const char *key, kp_str bytes)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    require(HMAC(EVP_sha256(), key, (int)strlen(key), (const unsigned char *)bytes.data, bytes.size,
                 digest, NULL));
    return hex(arena, digest, sizeof digest);
}

char *kp_sha256_file(kp_arena *arena, const char *path, size_t limit_bytes)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    require(context && EVP_DigestInit(context, EVP_sha256()));
    unsigned char chunk[65536], digest[SHA256_DIGEST_LENGTH];
    for (size_t done = 0, size = 1; size && done < limit_bytes; done += size) {
        size = fread(chunk, 1, sizeof chunk, file);
        require(EVP_DigestUpdate(context, chunk, size));
    }
    require(EVP_DigestFinal(context, digest, NULL));
    EVP_MD_CTX_free(context);
    bool failed = ferror(file);
    fclose(file);
    return failed ? NULL : hex(arena, digest, sizeof digest);
}

char *kp_random_secret(kp_arena *arena)
{
    unsigned char bytes[20];
    require(RAND_bytes(bytes, sizeof bytes) == 1);
    return hex(arena, bytes, sizeof bytes);
}

bool kp_random_bit(void)
{
    unsigned char byte;
    require(RAND_bytes(&byte, 1) == 1);
    return byte & 1;
}

bool kp_secret_equal(const char *a, const char *b)
{
    size_t size = strlen(a);
    return size == strlen(b) && CRYPTO_memcmp(a, b, size) == 0;
}
