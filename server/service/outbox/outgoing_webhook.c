#include "server/service/outbox/outgoing_webhook.h"

#include "core/client/http.h"
#include "core/report/wording.h"
#include "server/service/results/report_view.h"

#include <stdlib.h>

enum { ROWS_NAMED = 10, LONGEST_TEXT_BYTES = 200, TIMEOUT_MS = 20000, REPLY_LIMIT_BYTES = 1 << 20 };

/* In Slack's markup only < opens a link or a mention, and nothing can escape a backtick. */
static void put_code(kp_buf *text, const char *words)
{
    kp_str cut = kp_str_of(words);
    cut.size = cut.size < LONGEST_TEXT_BYTES ? cut.size : LONGEST_TEXT_BYTES;
    kp_buf_putc(text, '`');
    for (const char *c = kp_printable(text->arena, cut, false); *c; c++) {
        const char *escaped = *c == '&'   ? "&amp;"
                              : *c == '<' ? "&lt;"
                              : *c == '>' ? "&gt;"
                              : *c == '`' ? "'"
                                          : NULL;
        kp_buf_append(text, escaped ? kp_str_of(escaped) : (kp_str){c, 1});
    }
    kp_buf_putc(text, '`');
}

static kp_str message(kp_arena *arena, const project *owner, const kp_report *report,
                      const char *url)
{
    const kp_run *runs = report->measurement->runs;
    kp_buf text = {.arena = arena};
    kp_buf_printf(&text, "*%s*: %s%s\n", owner->name, report->summary,
                  kp_totals_text(arena, report));
    put_code(&text, kp_run_text(arena, &runs[KP_HEAD]));
    kp_buf_puts(&text, " against ");
    put_code(&text, kp_run_text(arena, &runs[KP_BASE]));
    if (runs[KP_HEAD].commit.subject) {
        kp_buf_puts(&text, ": ");
        put_code(&text, runs[KP_HEAD].commit.subject);
    }
    for (size_t i = 0, named = 0; i < report->rows.count && named < ROWS_NAMED; i++) {
        const kp_row *row = &report->rows.items[i];
        if (row->conclusion != KP_FAIL)
            continue;
        named++;
        kp_buf_puts(&text, "\n• ");
        put_code(&text, row->benchmark->id.name);
        kp_buf_printf(&text, " %s",
                      row->status == KP_ROW_REGRESSION
                          ? kp_change_text(arena, row->change, kp_row_unit(row, KP_HEAD))
                          : kp_row_status_names[row->status]);
    }
    kp_buf_printf(&text, "\n<%s|The full report>", url);

    kp_writer body = kp_writer_new(arena);
    kp_write_object(&body, NULL);
    kp_write_string(&body, "text", kp_buf_text(&text));
    kp_write_string(&body, "project", owner->name);
    kp_write_string(&body, "base", runs[KP_BASE].commit.sha);
    kp_write_string(&body, "head", runs[KP_HEAD].commit.sha);
    kp_write_string(&body, "summary", report->summary);
    kp_write_number(&body, "impact", report->impact);
    kp_write_string(&body, "url", url);
    kp_write_object_end(&body);
    return kp_buf_str(&body.text);
}

kp_status announcement_send(outbox_entry *entry, const announcer *via, kp_error *err)
{
    kp_arena *arena = via->call->arena;
    const project *owner = via->owner;
    if (entry->posted_hash || !owner->notify_url)
        return KP_OK;
    bool of_upload = kp_is_sha(entry->subject);
    kp_report report;
    job unused;
    report_source source = {owner->id, of_upload ? 0 : strtoll(entry->subject, NULL, 10),
                            .head = entry->subject};
    kp_status status = report_view(&report, &unused, via->call, source, (row_choice){0}, 0, err);
    if (status != KP_OK || report.conclusion != KP_FAIL)
        return status == KP_NOT_FOUND ? KP_OK : status;

    const char *url = kp_sprintf(arena, "%s/projects/%s/%s%s", via->public_url, owner->name,
                                 of_upload ? "compare?head=" : "jobs/", entry->subject);
    kp_http_request request = {"POST",
                               owner->notify_url,
                               .body = message(arena, owner, &report, url),
                               .timeout_ms = TIMEOUT_MS,
                               .reply_limit_bytes = REPLY_LIMIT_BYTES,
                               .at_most_once = true,
                               .cancelled = via->cancelled,
                               .context = via->context};
    kp_properties_set(&request.headers, arena, "Content-Type", "application/json");
    kp_http *http;
    kp_reply reply;
    KP_TRY(kp_http_open(&http, arena, err));
    status = kp_http_send(&reply, arena, http, &request, err);
    if (status != KP_OK)
        return kp_context(err, status, "the outgoing webhook");
    if (reply.code / 100 != 2) /* Not its words: it may be any host that the server can reach. */
        return kp_fail(err, KP_FAILED, "the outgoing webhook answered %ld", reply.code);
    entry->posted_hash = "sent";
    return KP_OK;
}
