#include "core/base/file.h"
#include "server/http/handlers/handlers.h"

/* The bundled dashboard, and the description of the API. */
extern const kp_embedded_file web_assets[], api_files[];

static kp_status reply_file(http_exchange *x, const char *name, kp_error *err)
{
    static const struct {
        const char *ending, *type;
    } types[] = {{".html", "text/html; charset=utf-8"},
                 {".js", "text/javascript; charset=utf-8"},
                 {".css", "text/css; charset=utf-8"},
                 {".svg", "image/svg+xml"}};
    kp_str contents = kp_embedded_find(web_assets, name);
    for (size_t i = 0; contents.data && i < KP_COUNT(types); i++)
        if (kp_ends_with(name, types[i].ending))
            return http_reply(x, 200, types[i].type, contents);
    return kp_fail(err, KP_NOT_FOUND, "there is nothing at %s", x->path);
}

kp_status handle_page(http_exchange *x, kp_error *err)
{
    return reply_file(x, "index.html", err);
}

kp_status handle_unknown_page(http_exchange *x, kp_error *err)
{
    KP_TRY(handle_page(x, err));
    x->reply.code = 404;
    return KP_OK;
}

kp_status handle_asset(http_exchange *x, kp_error *err)
{
    return reply_file(x, x->name, err);
}

kp_status handle_openapi(http_exchange *x, kp_error *err)
{
    (void)err;
    return http_reply(x, 200, "application/json", kp_embedded_find(api_files, "openapi.json"));
}
