#include "core/base/crypto.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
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

static char *base64url(kp_arena *arena, kp_str bytes)
{
    char *text = KP_NEW(arena, char, (bytes.size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes.data, (int)bytes.size);
    text[strcspn(text, "=")] = '\0';
    for (char *at = text; (at = strpbrk(at, "+/"));)
        *at = *at == '+' ? '-' : '_';
    return text;
}

/* Empty if the key will not do. */
static kp_str sign_rs256(kp_arena *arena, const char *key_pem, kp_str message)
{
    BIO *source = BIO_new_mem_buf(key_pem, -1);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    require(source && context);
    /* With no passphrase at all, OpenSSL would ask for one on the terminal. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(source, NULL, NULL, (char[]){""});
    size_t size = key && EVP_PKEY_is_a(key, "RSA") ? (size_t)EVP_PKEY_get_size(key) : 0;
    char *signature = KP_NEW(arena, char, size + 1);
    bool worked = size && EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
                  EVP_DigestSign(context, (unsigned char *)signature, &size,
                                 (const unsigned char *)message.data, message.size) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    BIO_free(source);
    ERR_clear_error();
    return (kp_str){signature, worked ? size : 0};
}

kp_status kp_jwt_rs256(const char **out, kp_arena *arena, const char *key_pem, kp_str claims,
                       kp_error *err)
{
    const char *header = base64url(arena, kp_str_of("{\"alg\":\"RS256\",\"typ\":\"JWT\"}"));
    const char *message = kp_sprintf(arena, "%s.%s", header, base64url(arena, claims));
    kp_str signature = sign_rs256(arena, key_pem, kp_str_of(message));
    if (!signature.size)
        return kp_fail(err, KP_INVALID, "expected an RSA private key in PEM, with no passphrase");
    *out = kp_sprintf(arena, "%s.%s", message, base64url(arena, signature));
    return KP_OK;
}

char *kp_code_challenge(kp_arena *arena, const char *verifier)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    require(EVP_Digest(verifier, strlen(verifier), digest, NULL, EVP_sha256(), NULL));
    return base64url(arena, (kp_str){(char *)digest, sizeof digest});
}

/* What is sealed is the nonce, the tag and then the ciphertext. */
enum { NONCE_BYTES = 12, TAG_BYTES = 16, HEADER_BYTES = NONCE_BYTES + TAG_BYTES };

/* Writes the tag when it encrypts, and checks it when it decrypts. */
static bool run_cipher(char *out, const char *secret, unsigned char header[HEADER_BYTES], kp_str in,
                       bool encrypts)
{
    static const unsigned char purpose[] = "seal";
    unsigned char key[SHA256_DIGEST_LENGTH], *tag = header + NONCE_BYTES;
    int size;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    require(cipher &&
            HMAC(EVP_sha256(), secret, (int)strlen(secret), purpose, sizeof purpose, key, NULL) &&
            EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, header, encrypts) &&
            EVP_CipherUpdate(cipher, (unsigned char *)out, &size, (const unsigned char *)in.data,
                             (int)in.size));
    bool worked = (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, tag)) &&
                  EVP_CipherFinal_ex(cipher, (unsigned char *)out + size, &size) &&
                  (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag));
    EVP_CIPHER_CTX_free(cipher);
    return worked;
}

kp_str kp_seal(kp_arena *arena, const char *secret, const char *text)
{
    size_t size = HEADER_BYTES + strlen(text);
    char *sealed = KP_NEW(arena, char, size + 1);
    unsigned char *header = (unsigned char *)sealed;
    require(RAND_bytes(header, NONCE_BYTES) == 1 &&
            run_cipher(sealed + HEADER_BYTES, secret, header, kp_str_of(text), true));
    return (kp_str){sealed, size};
}

char *kp_unseal(kp_arena *arena, const char *secret, kp_str sealed)
{
    if (sealed.size < HEADER_BYTES)
        return NULL;
    unsigned char header[HEADER_BYTES];
    memcpy(header, sealed.data, sizeof header);
    kp_str ciphertext = {sealed.data + HEADER_BYTES, sealed.size - HEADER_BYTES};
    char *text = KP_NEW(arena, char, ciphertext.size + 1);
    return run_cipher(text, secret, header, ciphertext, false) ? text : NULL;
}
