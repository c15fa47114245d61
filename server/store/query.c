#include "server/store/query.h"

#include "core/base/json_read.h"
#include "server/store/connections.h"

#include <math.h>
#include <stdio.h>

/* The statement's place in the cache, or a free one for it. NULL if there is neither. */
static prepared_statement *place_of(store_txn *txn, const char *sql)
{
    for (size_t i = 0; i < STATEMENT_CACHE_SIZE; i++) {
        prepared_statement *place = &txn->cache[((uintptr_t)sql / 8 + i) % STATEMENT_CACHE_SIZE];
        if (!place->sql || place->sql == sql)
            return place;
    }
    return NULL;
}

query query_start(store_txn *txn, const char *sql)
{
    /* A full disk can end a transaction, and what came after would then be committed on its own. */
    if (sqlite3_get_autocommit(txn->sqlite))
        return (query){.txn = txn, .code = SQLITE_ABORT_ROLLBACK};
    prepared_statement *place = place_of(txn, sql);
    if (!place)
        return (query){.txn = txn, .code = SQLITE_NOMEM};
    int code =
        place->sql ? SQLITE_OK : sqlite3_prepare_v2(txn->sqlite, sql, -1, &place->statement, NULL);
    place->sql = code == SQLITE_OK ? sql : NULL;
    return (query){txn, place->statement, place, .code = code, .reads = txn->reads};
}

query query_start_bulk(store_txn *txn, const char *sql)
{
    query q = query_start(txn, sql);
    q.reads = NULL;
    return q;
}

/* A misspelt name gives 0, which binding refuses. */
static int parameter(query *q, const char *name)
{
    int turn = q->bound++ % BINDS_REMEMBERED;
    if (q->prepared->binds[turn].name != name) {
        q->prepared->binds[turn].name = name;
        q->prepared->binds[turn].index = sqlite3_bind_parameter_index(q->statement, name);
    }
    return q->prepared->binds[turn].index;
}

void query_bind_text(query *q, const char *name, const char *value)
{
    if (q->code == SQLITE_OK)
        q->code = sqlite3_bind_text(q->statement, parameter(q, name), value, -1, SQLITE_STATIC);
}

void query_bind_int(query *q, const char *name, int64_t value)
{
    if (q->code == SQLITE_OK)
        q->code = sqlite3_bind_int64(q->statement, parameter(q, name), value);
}

void query_bind_id(query *q, const char *name, int64_t id)
{
    if (id)
        query_bind_int(q, name, id);
    else
        query_bind_text(q, name, NULL);
}

void query_bind_real(query *q, const char *name, double value)
{
    if (q->code == SQLITE_OK)
        q->code = sqlite3_bind_double(q->statement, parameter(q, name), value);
}

void query_bind_blob(query *q, const char *name, kp_str value)
{
    if (q->code == SQLITE_OK)
        q->code = sqlite3_bind_blob64(q->statement, parameter(q, name),
                                      value.size ? value.data : "", value.size, SQLITE_STATIC);
}

uint64_t query_hash_row(uint64_t so_far, sqlite3_stmt *statement)
{
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char type[] = {(char)('0' + sqlite3_column_type(statement, i)), '\0'};
        const char *text = (const char *)sqlite3_column_text(statement, i);
        so_far = kp_hash_text(kp_hash_text(so_far, type), text ? text : "");
    }
    return so_far;
}

static void log_read(query *q)
{
    store_reads *reads = q->reads;
    char *sql = sqlite3_expanded_sql(q->statement);
    const uint64_t *known = sql ? kp_map_get(&reads->hashes, sql) : NULL;
    if (!sql) {
        q->code = SQLITE_NOMEM;
    } else if (!known || *known != q->rows_hash) {
        logged_read *read = KP_PUSH(reads->arena, &reads->log);
        *read = (logged_read){kp_strdup(reads->arena, sql), q->rows_hash};
        uint64_t *hash = KP_NEW(reads->arena, uint64_t, 1);
        *hash = q->rows_hash;
        kp_map_put(&reads->hashes, reads->arena, read->sql, hash);
    }
    sqlite3_free(sql);
}

bool query_next(query *q)
{
    if (q->code != SQLITE_OK || q->done)
        return false;
    int code = sqlite3_step(q->statement);
    q->column = 0;
    q->done = code != SQLITE_ROW;
    q->rows += !q->done;
    if (q->reads && !q->done)
        q->rows_hash = query_hash_row(q->rows_hash, q->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        q->code = code;
    return !q->done;
}

const char *query_text(query *q)
{
    return kp_strdup(q->txn->arena, (const char *)sqlite3_column_text(q->statement, q->column++));
}

int64_t query_int(query *q)
{
    return sqlite3_column_int64(q->statement, q->column++);
}

double query_real(query *q)
{
    int column = q->column++;
    bool null = sqlite3_column_type(q->statement, column) == SQLITE_NULL;
    return null ? NAN : sqlite3_column_double(q->statement, column);
}

kp_str query_blob(query *q)
{
    int column = q->column++;
    const char *data = sqlite3_column_blob(q->statement, column);
    return (kp_str){data ? data : "", (size_t)sqlite3_column_bytes(q->statement, column)};
}

int query_choice(query *q, const char *const *words)
{
    int index = kp_word_index((const char *)sqlite3_column_text(q->statement, q->column++), words);
    if (index >= 0)
        return index;
    q->code = SQLITE_CORRUPT;
    return 0;
}

kp_status store_failure(store_txn *connection, int code, kp_error *err)
{
    bool told = sqlite3_extended_errcode(connection->sqlite) == code;
    const char *cause = told ? sqlite3_errmsg(connection->sqlite) : sqlite3_errstr(code);
    bool full = code == SQLITE_FULL || code == SQLITE_IOERR_SHMSIZE;
    if (full || (code & 0xff) == SQLITE_IOERR) {
        connection->db->disk_failures++;
        return kp_fail(err, KP_UNAVAILABLE, "the server's disk %s",
                       full ? "is full; try again once there is room in its data folder"
                            : "gave an error; it may be failing, or over a quota");
    }
    if ((code & 0xff) == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return kp_fail(err, KP_FAILED, "the database is damaged or cut off (%s); restore a backup",
                       cause);
    bool repeated = code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY;
    return kp_fail(err, repeated ? KP_CONFLICT : KP_FAILED, "database: %s", cause);
}

kp_status query_finish(query *q, kp_error *err)
{
    while (query_next(q)) {
    }
    if (q->reads && q->code == SQLITE_OK)
        log_read(q);
    kp_status status = q->code == SQLITE_OK ? KP_OK : store_failure(q->txn, q->code, err);
    if (q->statement) {
        sqlite3_reset(q->statement);
        sqlite3_clear_bindings(q->statement);
    }
    return status;
}

kp_status query_finish_one(query *q, kp_error *err, const char *format, ...)
{
    KP_TRY(query_finish(q, err));
    if (q->rows)
        return KP_OK;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    return KP_NOT_FOUND;
}

const char *store_properties_text(kp_arena *arena, const kp_properties *properties)
{
    kp_writer writer = kp_writer_new(arena);
    kp_properties_write(&writer, NULL, properties);
    return kp_buf_text(&writer.text);
}

kp_status store_properties_parse(kp_properties *out, kp_arena *arena, const char *text,
                                 kp_error *err)
{
    const kp_json *object;
    KP_TRY(kp_json_parse(&object, arena, kp_str_of(text), err));
    return kp_properties_read(out, arena, object, err);
}

void query_bind_strings(query *q, const char *name, const kp_strings *values)
{
    kp_writer array = kp_writer_new(q->txn->arena);
    kp_write_strings(&array, NULL, values);
    query_bind_text(q, name, kp_buf_text(&array.text));
}

kp_strings query_strings(query *q)
{
    kp_strings values = {0};
    const kp_json *array;
    kp_error unreadable;
    if (kp_json_parse(&array, q->txn->arena, kp_str_of(query_text(q)), &unreadable) == KP_OK)
        KP_JSON_EACH (item, array)
            *KP_PUSH(q->txn->arena, &values) = kp_json_as_string(item);
    return values;
}

void query_bind_ids(query *q, const char *name, const store_ids *ids)
{
    kp_writer array = kp_writer_new(q->txn->arena);
    kp_write_array(&array, NULL);
    for (size_t i = 0; i < ids->count; i++)
        kp_write_int(&array, NULL, ids->items[i]);
    kp_write_array_end(&array);
    query_bind_text(q, name, kp_buf_text(&array.text));
}

kp_status query_execute(store_txn *connection, const char *sql, kp_error *err)
{
    int code = sqlite3_exec(connection->sqlite, sql, NULL, NULL, NULL);
    return code == SQLITE_OK ? KP_OK : store_failure(connection, code, err);
}

kp_status query_change(int64_t *out_count, store_txn *txn, const char *sql, int64_t id,
                       kp_error *err)
{
    query q = query_start(txn, sql);
    query_bind_int(&q, ":id", id);
    KP_TRY(query_finish(&q, err));
    if (out_count)
        *out_count = sqlite3_changes(txn->sqlite);
    return KP_OK;
}

void query_bind_scope(query *q, project_scope scope)
{
    query_bind_ids(q, ":projects", &scope.ids);
    query_bind_int(q, ":public", scope.with_public);
    query_bind_int(q, ":all", scope.with_all);
}
