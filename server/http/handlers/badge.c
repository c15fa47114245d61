/* The badge for a README: the verdict on the default branch's tip. */
#include "core/report/wording.h"
#include "server/http/handlers/handlers.h"
#include "server/http/transport/credentials.h"
#include "server/service/access/projects.h"
#include "server/service/pulls/overview.h"

enum { CHARACTER_PIXELS = 7, PADDING_PIXELS = 12, LABEL_PIXELS = 76 };

typedef struct {
    const char *text, *colour; /* The text is ours, never a user's. */
} badge;

static kp_status choose(badge *out, http_exchange *x, kp_error *err)
{
    static const badge by_conclusion[] = {[KP_PASS] = {"passing", "#1a7f37"},
                                          [KP_NEUTRAL] = {"not judged", "#8a5a00"},
                                          [KP_INCOMPLETE] = {"incomplete", "#b3470c"},
                                          [KP_FAIL] = {"failing", "#c2241f"}};
    /* The router leaves the project to us, so that a refusal is still a picture. */
    access_request request = {ACCESS_READ, http_bearer_token(x), .project = x->name};
    KP_TRY(http_session_cookie(&request.session, x, err));
    *out = (badge){"private", "#6b7280"};
    if (access_check(&x->grant, &x->call, request, err) != KP_OK)
        return KP_OK;

    const char *branch = http_query(x, "branch");
    if (!branch)
        KP_TRY(project_default_branch(&branch, &x->call, x->grant.project.id, err));
    verdict tip;
    kp_status status = overview_tip(&tip, &x->call, &x->grant.project, branch, err);
    out->text = "no results";
    if (status != KP_OK)
        return status == KP_NOT_FOUND || status == KP_INVALID ? KP_OK : status;
    int conclusion = kp_word_index(tip.state, kp_conclusion_names);
    if (!tip.has_report || conclusion < 0)
        return KP_OK;
    *out = by_conclusion[conclusion];
    if (conclusion == KP_FAIL && tip.impact < 0)
        out->text = kp_change_text(x->call.arena, tip.impact, tip.impact_unit);
    return KP_OK;
}

kp_status handle_badge(http_exchange *x, kp_error *err)
{
    badge shown;
    KP_TRY(choose(&shown, x, err));
    int width = CHARACTER_PIXELS * (int)kp_characters(shown.text) + PADDING_PIXELS;
    const char *svg = kp_sprintf(
        x->call.arena,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"20\" role=\"img\">"
        "<title>kernelpace: %s</title><clipPath id=\"c\"><rect width=\"100%%\" height=\"20\" "
        "rx=\"3\"/></clipPath>"
        "<g clip-path=\"url(#c)\"><rect width=\"100%%\" height=\"20\" fill=\"%s\"/>"
        "<rect width=\"%d\" height=\"20\" fill=\"#3b4252\"/></g>"
        "<g fill=\"#fff\" font-family=\"Verdana,DejaVu Sans,sans-serif\" font-size=\"11\" "
        "text-anchor=\"middle\">"
        "<text x=\"%d\" y=\"14\">kernelpace</text><text x=\"%d\" y=\"14\">%s</text></g></svg>\n",
        LABEL_PIXELS + width, shown.text, shown.colour, LABEL_PIXELS, LABEL_PIXELS / 2,
        LABEL_PIXELS + width / 2, shown.text);
    return http_reply(x, 200, "image/svg+xml", kp_str_of(svg));
}
