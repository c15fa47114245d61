#include "core/report/render.h"

static const kp_renderer renderers[] = {
    {"json", "application/json", kp_render_json},
    {"markdown", "text/markdown; charset=utf-8", kp_render_markdown},
    {"html", "text/html; charset=utf-8", kp_render_html},
    {"csv", "text/csv; charset=utf-8", kp_render_csv},
    {"text", "text/plain; charset=utf-8", kp_render_text},
    {"ansi", "text/plain; charset=utf-8", kp_render_ansi},
};

kp_status kp_renderer_find(const kp_renderer **out, const char *name, kp_error *err)
{
    const char *names[KP_COUNT(renderers) + 1] = {0};
    for (size_t i = 0; i < KP_COUNT(renderers); i++)
        names[i] = renderers[i].name;
    int index;
    KP_TRY(kp_word_choose(&index, "format", name, names, err));
    *out = &renderers[index];
    return KP_OK;
}
