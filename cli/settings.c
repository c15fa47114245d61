#include "cli/settings.h"

#include "core/base/file.h"

#include <stdlib.h>

const char *settings_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

kp_status settings_server(server_access *out, const char *url_flag, kp_error *err)
{
    out->url = url_flag ? url_flag : settings_variable("KERNELPACE_SERVER");
    out->token = settings_variable("KERNELPACE_TOKEN");
    return out->url ? KP_OK
                    : kp_fail(err, KP_INVALID, "give --server URL, or set $KERNELPACE_SERVER");
}

kp_status settings_client(kp_client **out, kp_arena *arena, const char *url_flag, kp_error *err)
{
    server_access server;
    KP_TRY(settings_server(&server, url_flag, err));
    return kp_client_open(out, arena, server.url, server.token, err);
}

kp_status settings_cache_folder(const char **out, kp_arena *arena, const char *name, kp_error *err)
{
    if (settings_variable("XDG_CACHE_HOME"))
        *out = kp_sprintf(arena, "%s/kernelpace/%s", settings_variable("XDG_CACHE_HOME"), name);
    else if (settings_variable("HOME"))
        *out = kp_sprintf(arena, "%s/.cache/kernelpace/%s", settings_variable("HOME"), name);
    else
        return kp_fail(err, KP_INVALID, "$HOME is not set, so give --work DIR");
    return KP_OK;
}

kp_status settings_work_folder(const char **out, kp_arena *arena, const char *flag,
                               const gpu *device, kp_error *err)
{
    const char *name = kp_sprintf(arena, "runner/%s", device ? gpu_uuid(device) : "cpu");
    if (!flag)
        KP_TRY(settings_cache_folder(&flag, arena, name, err));
    return kp_folder_make(out, arena, flag, 0700, err);
}

kp_strings settings_given_flags(kp_arena *arena, const cli_flag *flags)
{
    kp_strings words = {0};
    for (; flags->name; flags++) {
        if (flags->given && *flags->given)
            *KP_PUSH(arena, &words) = flags->name;
        if (flags->value && *flags->value)
            *KP_PUSH(arena, &words) = kp_sprintf(arena, "%s=%s", flags->name, *flags->value);
        for (size_t i = 0; flags->values && i < flags->values->count; i++)
            *KP_PUSH(arena, &words) =
                kp_sprintf(arena, "%s=%s", flags->name, flags->values->items[i]);
    }
    return words;
}
