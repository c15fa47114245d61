/* A request, through the router, access and its handler to a real database. There is no socket and
 * no courier. An input is "METHOD ADDRESS", lines of headers, an empty line and the body. Unless
 * its headers say otherwise, it has an administrator's token and a good signature. No request may
 * be the server's fault. */
#include "core/base/crypto.h"
#include "core/base/file.h"
#include "server/http/request.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <unistd.h>

#define OLD "1111111111111111111111111111111111111111"
#define NEW "2222222222222222222222222222222222222222"
#define PROJECT "/api/v1/projects/p"
#define RESULTS(value) "{\"kernelpace\":1,\"benchmarks\":[{\"name\":\"a\",\"value\":" #value "}]}"

/* It leaves job 1 done, job 2 running and job 3 queued. */
static const char *const preparations[] = {
    "POST /api/v1/projects\n\n{\"name\":\"p\",\"repository\":\"r\",\"webhook_secret\":\"s\"}",
    "POST " PROJECT "/runs?branch=main&commit=" OLD "\n\n" RESULTS(1),
    "POST " PROJECT "/runs?branch=b&pull=1&commit=" NEW "&parent=" OLD "\n\n" RESULTS(9),
    "POST " PROJECT "/jobs\n\n{\"head\":\"a\"}",
    "POST /api/v1/jobs/claim\n\n{\"runner\":\"r\",\"testbed\":\"t\"}",
    "POST /api/v1/jobs/1/finish?attempt=1\n\n{\"testbed\":\"t\",\"base\":{\"results\":" RESULTS(
        1) "},\"head\":{\"commit\":\"" NEW "\",\"results\":" RESULTS(1) "}}",
    "POST " PROJECT "/jobs\n\n{\"head\":\"b\"}",
    "POST /api/v1/jobs/claim\n\n{\"runner\":\"r\",\"testbed\":\"t\"}",
    "POST " PROJECT "/jobs\n\n{\"head\":\"c\"}",
};

/* libFuzzer has no other way to keep anything between inputs. */
static struct {
    kp_arena lasting, of_store;
    const char *folder, *path, *authorization;
    kp_str prepared; /* The database, as each input finds it. */
    service backend;
    http_site site;
} world;

/* Waiting for the disk would be most of the time. */
int fsync(int fd)
{
    (void)fd;
    return 0;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

static void add_pairs(http_request *r, char *text, const char *between, const char *within,
                      void (*add)(http_request *, const char *, const char *))
{
    for (char *value; (value = strsep(&text, between));) {
        const char *name = strsep(&value, within);
        add(r, name, value);
    }
}

static unsigned ask(kp_str input)
{
    kp_arena arena = {0};
    const char *gap = memmem(input.data, input.size, "\n\n", 2), *end = input.data + input.size;
    kp_str body = gap ? (kp_str){gap + 2, (size_t)(end - gap - 2)} : kp_str_of("");
    char *headers = kp_str_copy(&arena, (kp_str){input.data, (gap ? gap : end) - input.data});
    char *query = strsep(&headers, "\n");
    const char *method = strsep(&query, " "), *path = query ? strsep(&query, "?") : "";

    http_request r;
    request_start(&r, &world.site, method, path);
    request_add_header(&r, "Authorization", world.authorization);
    request_add_header(&r, "X-Hub-Signature-256",
                       kp_sprintf(&arena, "sha256=%s", kp_hmac_sha256(&arena, "s", body)));
    add_pairs(&r, headers, "\n", ":", request_add_header);
    add_pairs(&r, query, "&", "=", request_add_parameter);
    if (request_admit(&r))
        request_take(&r, body);
    kp_str reply = request_answer(&r);

    unsigned code = r.exchange.reply.code;
    const kp_json *parsed;
    FUZZ_CHECK(code >= 200 && code < 500);
    if (kp_equal(r.exchange.reply.content_type, "application/json"))
        FUZZ_CHECK(kp_json_parse(&parsed, &arena, reply, &r.err) == KP_OK);
    request_settle(&r);
    request_free(&r);
    FUZZ_CHECK(world.site.for_the_known.memory_bytes + world.site.for_strangers.memory_bytes == 0);
    kp_arena_free(&arena);
    return code;
}

static void open_store(void)
{
    store *db;
    kp_error err;
    kp_arena_free(&world.of_store);
    FUZZ_CHECK(kp_file_write_scratch(world.path, world.prepared, &err) == KP_OK);
    FUZZ_CHECK(store_open(&db, &world.of_store, world.path, &err) == KP_OK);
    service_init(&world.backend, db, 60000, 60000);
    queue_close(&world.backend.queue); /* So that no claim waits. */
}

static void clean_up(void)
{
    kp_error err;
    kp_arena_free(&world.of_store);
    FUZZ_CHECK(kp_file_remove(world.folder, &err) == KP_OK);
}

static void prepare(void)
{
    kp_arena *arena = &world.lasting;
    kp_error err;
    setenv("KERNELPACE_LOG", "error", false);
    world.folder = mkdtemp(kp_strdup(arena, "/tmp/kernelpace-fuzz-XXXXXX"));
    FUZZ_CHECK(world.folder && atexit(clean_up) == 0);
    world.path = kp_sprintf(arena, "%s/fuzz.db", world.folder);
    world.prepared = kp_str_of("");
    open_store();
    http_site_init(&world.site, &world.backend, "http://localhost", world.folder);

    const char *secret;
    token admin = {.name = "fuzz", .role = ROLE_ADMIN};
    FUZZ_CHECK(token_issue(&secret, &admin, &(service_call){&world.backend, arena, .now_ms = 1},
                           &err) == KP_OK);
    world.authorization = kp_sprintf(arena, "Bearer %s", secret);
    for (size_t i = 0; i < KP_COUNT(preparations); i++)
        FUZZ_CHECK(ask(kp_str_of(preparations[i])) < 300);
    kp_arena_free(&world.of_store);
    FUZZ_CHECK(kp_file_read(&world.prepared, arena, world.path, 1 << 24, &err) == KP_OK);
    open_store();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!world.folder)
        prepare();
    kp_str input = {(const char *)data, size};
    bool reads = size >= 4 && memcmp(data, "GET ", 4) == 0;
    world.backend.ticked_ms = INT64_MAX; /* Or /healthz would miss the ticks. */
    if (ask(input) < 300 && !reads)
        open_store();
    return 0;
}
