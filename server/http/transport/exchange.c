#include "server/http/transport/exchange.h"

#include "server/service/memo.h"

#include <string.h>

enum { DEFAULT_PAGE = 100 };

kp_status http_body_fields(kp_fields *out, http_exchange *x, const char *const *known,
                           kp_error *err)
{
    const kp_json *root;
    kp_status status = kp_json_parse(&root, x->call.arena, x->body, err);
    if (status != KP_OK)
        return kp_context(err, status, "the body");
    *out = kp_fields_of(root, err);
    if (known)
        kp_fields_only(out, known);
    return out->status;
}

const char *http_query(const http_exchange *x, const char *name)
{
    const char *value = kp_properties_get(&x->query, name);
    return value && *value ? value : NULL;
}

kp_benchmark_id http_query_id(const http_exchange *x)
{
    return (kp_benchmark_id){kp_properties_get(&x->query, "suite"), http_query(x, "benchmark"),
                             http_query(x, "instrument")};
}

kp_status http_query_count(int64_t *out, const http_exchange *x, const char *name, kp_error *err)
{
    const char *text = http_query(x, name);
    *out = 0;
    if (text && (!kp_parse_int(out, text) || *out < 0))
        return kp_fail(err, KP_INVALID, "%s is \"%s\", but must be a whole number from 0 up", name,
                       text);
    return KP_OK;
}

kp_status http_page(store_page *out, const http_exchange *x, kp_error *err)
{
    KP_TRY(http_query_count(&out->cursor, x, "cursor", err));
    KP_TRY(http_query_count(&out->limit, x, "limit", err));
    if (out->limit == 0)
        out->limit = DEFAULT_PAGE;
    out->limit = 1 + (out->limit < HTTP_LARGEST_PAGE ? out->limit : HTTP_LARGEST_PAGE);
    return KP_OK;
}

kp_status http_reply_list(http_exchange *x, store_page page, http_list list)
{
    bool more = list.count == (size_t)page.limit;
    int64_t last_id = 0;
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_array(&writer, list.name);
    for (size_t i = 0; i < list.count - more; i++)
        last_id = list.write_item(&writer, x, (const char *)list.items + i * list.item_size);
    kp_write_array_end(&writer);
    if (more)
        kp_write_int(&writer, "next", last_id);
    else
        kp_write_null(&writer, "next");
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

kp_status http_reply(http_exchange *x, unsigned code, const char *content_type, kp_str body)
{
    x->reply.code = code;
    x->reply.content_type = content_type;
    x->reply.body = body;
    return KP_OK;
}

kp_status http_reply_json(http_exchange *x, unsigned code, kp_writer *writer)
{
    kp_buf_putc(&writer->text, '\n');
    return http_reply(x, code, "application/json", kp_buf_str(&writer->text));
}

kp_status http_reply_empty(http_exchange *x)
{
    return http_reply(x, 204, NULL, kp_str_of(""));
}

void http_reply_error(http_exchange *x, kp_status status, const kp_error *err)
{
    static const struct {
        unsigned code;
        const char *name;
    } meanings[KP_FAILED + 1] = {
        [KP_INVALID] = {400, "invalid"},         [KP_UNAUTHORIZED] = {401, "unauthorized"},
        [KP_FORBIDDEN] = {403, "forbidden"},     [KP_NOT_FOUND] = {404, "not_found"},
        [KP_CONFLICT] = {409, "conflict"},       [KP_TOO_LARGE] = {413, "too_large"},
        [KP_UNAVAILABLE] = {503, "unavailable"}, [KP_FAILED] = {500, "internal"},
    };
    if (!meanings[status].code)
        status = KP_FAILED;
    if (status == KP_UNAUTHORIZED)
        kp_properties_set(&x->reply.headers, x->call.arena, "WWW-Authenticate", "Bearer");
    if (status == KP_UNAVAILABLE)
        kp_properties_set(&x->reply.headers, x->call.arena, "Retry-After", "1");
    bool wrong_method = kp_properties_get(&x->reply.headers, "Allow");

    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_object(&writer, "error");
    kp_write_string(&writer, "code", wrong_method ? "wrong_method" : meanings[status].name);
    kp_write_string(&writer, "message", err->message);
    kp_write_object_end(&writer);
    kp_write_object_end(&writer);
    http_reply_json(x, wrong_method ? 405 : meanings[status].code, &writer);
}

kp_status http_query_only(const http_exchange *x, const char *const *known, kp_error *err)
{
    for (size_t i = 0; i < x->query.count; i++)
        if (kp_word_index(x->query.items[i].key, known) < 0)
            return kp_fail(err, KP_INVALID, "unknown parameter \"%s\"; the nearest known is \"%s\"",
                           x->query.items[i].key, kp_word_nearest(x->query.items[i].key, known));
    return KP_OK;
}

kp_status http_reply_count(http_exchange *x, const char *name, size_t count)
{
    kp_writer writer = kp_writer_new(x->call.arena);
    kp_write_object(&writer, NULL);
    kp_write_int(&writer, name, (int64_t)count);
    kp_write_object_end(&writer);
    return http_reply_json(x, 200, &writer);
}

typedef struct {
    http_exchange exchange;
    http_handler *handler;
} remembered_call;

/* The answer is the reply's code and then its body. */
static kp_status run_handler(kp_str *out, const service_call *call, void *context, kp_error *err)
{
    remembered_call *asked = context;
    http_exchange *x = &asked->exchange;
    x->call = *call;
    KP_TRY(asked->handler(x, err));
    kp_buf answer = {.arena = call->arena};
    kp_buf_append(&answer, (kp_str){(char *)&x->reply.code, sizeof x->reply.code});
    kp_buf_append(&answer, x->reply.body);
    *out = kp_buf_str(&answer);
    return KP_OK;
}

kp_status http_reply_remembered(http_exchange *x, http_handler *handler, kp_error *err)
{
    kp_writer key = kp_writer_new(x->call.arena);
    kp_write_string(&key, NULL, x->path);
    kp_properties_write(&key, NULL, &x->query);
    kp_str answer;
    unsigned code;
    memo_question question = {x->grant.project.id, kp_buf_text(&key.text), run_handler,
                              &(remembered_call){*x, handler}};
    KP_TRY(memo_answer(&answer, &x->call, question, err));
    memcpy(&code, answer.data, sizeof code);
    return http_reply(x, code, "application/json",
                      (kp_str){answer.data + sizeof code, answer.size - sizeof code});
}
