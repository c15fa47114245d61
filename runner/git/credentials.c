#include "runner/git/credentials.h"

#include "core/base/file.h"
#include "core/client/url.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LIMIT_BYTES = 1 << 20 };
#define BLANKS " \t"

static kp_status read_ssh_word(credential *out, kp_arena *arena, const char *word,
                               const char *beside, kp_error *err)
{
    const char *key = kp_after(word, "key=");
    const char *file = key ? key : kp_after(word, "known_hosts=");
    if (!file || !*file)
        return kp_fail(err, KP_INVALID, "only key=FILE and known_hosts=FILE may follow the host");
    if (*file != '/')
        file = kp_sprintf(arena, "%.*s/%s", (int)(strrchr(beside, '/') - beside), beside, file);
    if (access(file, R_OK) != 0)
        return kp_fail_errno(err, "cannot read %s", file);
    *(key ? &out->key : &out->known_hosts) = file;
    return KP_OK;
}

static kp_status read_line(credential *out, kp_arena *arena, char *line, const char *path,
                           kp_error *err)
{
    size_t size = strlen(line);
    char *rest, *url = strtok_r(line, BLANKS, &rest);
    if (kp_after(url, "ssh://")) {
        for (const char *word; (word = strtok_r(NULL, BLANKS, &rest));)
            KP_TRY(read_ssh_word(out, arena, word, path, err));
        return address_parse(&out->place, arena, url, err);
    }
    /* Whatever git would read in another way than we do is refused. */
    kp_url parts;
    bool has_token = kp_after(url, "http") && kp_url_parse(&parts, arena, url) && parts.password &&
                     *parts.password;
    if (!has_token || strlen(url) != size || address_parse(&out->place, arena, url, err) != KP_OK ||
        strlen(out->place.path) > 1)
        return kp_fail(err, KP_INVALID,
                       "expected https://USER:TOKEN@HOST, with no path, blank or carriage return "
                       "and with @ / ? # percent-encoded, or ssh://HOST key=FILE known_hosts=FILE");
    out->token = parts.password;
    return KP_OK;
}

kp_status credentials_read(credentials *out, kp_arena *arena, const char *path, kp_error *err)
{
    char folder[PATH_MAX];
    struct stat info;
    if (stat(path, &info) != 0 || !getcwd(folder, sizeof folder)) {
        kp_error_errno(err, "cannot read the credentials in %s", path);
        return KP_INVALID;
    }
    if (!S_ISREG(info.st_mode))
        return kp_fail(err, KP_INVALID, "%s must be a plain file", path);
    if (info.st_mode & (S_IROTH | S_IWOTH | S_IWGRP))
        return kp_fail(err, KP_INVALID, "other users can read or change %s; run chmod 600 on it",
                       path);
    /* Links stay unresolved, since secrets are often replaced by moving one. */
    *out = (credentials){.path = *path == '/' ? path : kp_sprintf(arena, "%s/%s", folder, path),
                         .group_can_read = info.st_mode & S_IRGRP};
    kp_str text;
    KP_TRY(kp_file_read(&text, arena, path, LIMIT_BYTES, err));
    char *rest = kp_str_copy(arena, text), *line;
    for (size_t number = 1; (line = strsep(&rest, "\n")); number++) {
        char first = line[strspn(line, BLANKS "\r")];
        if (first && first != '#' &&
            read_line(KP_PUSH(arena, &out->hosts), arena, line, out->path, err) != KP_OK)
            return kp_context(err, KP_INVALID, "%s: line %zu", path, number);
    }
    return KP_OK;
}

const credential *credentials_find(const credentials *known, const address *place)
{
    for (size_t i = 0; i < known->hosts.count; i++) {
        const credential *each = &known->hosts.items[i];
        if (kp_equal(each->place.scheme, place->scheme) && kp_equal(each->place.host, place->host))
            return each;
    }
    return NULL;
}

static void blot(char *text, const char *secret)
{
    size_t size = strlen(secret);
    for (char *at = text; size && (at = strstr(at, secret)); at += size)
        memset(at, '*', size);
}

static const char *percent_decode(kp_arena *arena, const char *text)
{
    kp_buf plain = {.arena = arena};
    while (*text) {
        bool coded =
            *text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        kp_buf_putc(&plain,
                    (char)(coded ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text));
        text += coded ? 3 : 1;
    }
    return kp_buf_text(&plain);
}

void credentials_redact(const credentials *known, kp_error *err)
{
    kp_arena scratch = {0};
    for (size_t i = 0; i < known->hosts.count; i++) {
        const char *token = known->hosts.items[i].token;
        if (!token)
            continue;
        blot(err->message, token);
        blot(err->message, percent_decode(&scratch, token));
    }
    kp_arena_free(&scratch);
}
