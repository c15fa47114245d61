/* One statement, private to the store. It remembers its first error and does nothing after it, so a
 * function binds and reads without checks, and ends with a query_finish. */
#pragma once

#include "core/model/result.h"
#include "server/store/store.h"

#include <sqlite3.h>

enum { STATEMENT_CACHE_SIZE = 256, BINDS_REMEMBERED = 24 };

typedef struct {
    const char *sql;
    sqlite3_stmt *statement;
    /* The parameters that its last use bound, in that order. SQLite is slow to find one by name. */
    struct {
        const char *name;
        int index;
    } binds[BINDS_REMEMBERED];
} prepared_statement;

/* A connection, while it is in a transaction. */
struct store_txn {
    store *db;
    sqlite3 *sqlite;
    kp_arena *arena;
    store_txn *next_idle;
    prepared_statement cache[STATEMENT_CACHE_SIZE];
};

typedef struct {
    store_txn *txn;
    sqlite3_stmt *statement;
    prepared_statement *prepared;
    int code;
    bool done;
    int bound;
    int column; /* The next to be read. */
    size_t rows;
} query;

/* `sql` and the parameters' names must be constants, as they are known again by their addresses. */
query query_start(store_txn *txn, const char *sql);

/* What is bound is borrowed until the finish. NULL, NaN and an id of 0 bind as SQL's NULL. */
void query_bind_text(query *q, const char *name, const char *value);
void query_bind_int(query *q, const char *name, int64_t value);
void query_bind_id(query *q, const char *name, int64_t id);
void query_bind_real(query *q, const char *name, double value);
void query_bind_blob(query *q, const char *name, kp_str value);
/* As a JSON array, which query_strings reads back. */
void query_bind_strings(query *q, const char *name, const kp_strings *values);

bool query_next(query *q);
/* Each reads the row's next column, so call them in separate statements. SQL's NULL reads as NULL,
 * 0 or NaN. Text is copied; a blob holds until the next row. */
const char *query_text(query *q);
int64_t query_int(query *q);
double query_real(query *q);
kp_str query_blob(query *q);
kp_strings query_strings(query *q);
/* The index in `words`, which the schema guarantees to hold the text. */
int query_choice(query *q, const char *const *words);

/* Reads these columns into a result. */
#define BENCHMARK_COLUMNS "archived, suite, name, instrument, group_name, params"
KP_CHECKED kp_status query_benchmark(kp_result *out, query *q, kp_error *err);

/* Properties as a column holds them. */
const char *store_properties_text(kp_arena *arena, const kp_properties *properties);
KP_CHECKED kp_status store_properties_parse(kp_properties *out, kp_arena *arena, const char *text,
                                            kp_error *err);

/* The error that SQLite's code stands for. A broken uniqueness constraint is KP_CONFLICT. */
KP_CHECKED kp_status store_failure(store_txn *connection, int code, kp_error *err);

/* Runs the statement to its end. */
KP_CHECKED kp_status query_finish(query *q, kp_error *err);
/* The same, with KP_NOT_FOUND and the given message if no row came. */
KP_CHECKED KP_PRINTF(3) kp_status
    query_finish_one(query *q, kp_error *err, const char *format, ...);
