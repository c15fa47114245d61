/* One statement, private to the store. It remembers its first error and does nothing after it, so a
 * function binds and reads without checks, and ends with a query_finish. */
#pragma once

#include "core/model/measurement.h"
#include "server/store/projects.h"
#include "server/store/reads.h"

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
    store_reads *reads; /* May be NULL. */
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
    store_reads *reads; /* Where it is logged; may be NULL. */
    uint64_t rows_hash;
} query;

/* `sql` and the parameters' names must be constants, as they are known again by their addresses. */
query query_start(store_txn *txn, const char *sql);
/* For a read of results or benchmarks, which no log of reads takes: see reads.h. */
query query_start_bulk(store_txn *txn, const char *sql);

/* What is bound is borrowed until the finish. NULL, NaN and an id of 0 bind as SQL's NULL. */
void query_bind_text(query *q, const char *name, const char *value);
void query_bind_int(query *q, const char *name, int64_t value);
void query_bind_id(query *q, const char *name, int64_t id);
void query_bind_real(query *q, const char *name, double value);
void query_bind_blob(query *q, const char *name, kp_str value);
/* As a JSON array, which query_strings reads back. */
void query_bind_strings(query *q, const char *name, const kp_strings *values);

/* For SQL in which `project` is a row. */
#define IN_SCOPE                                     \
    "(NOT deleted AND (:all OR (:public AND public)" \
    " OR project.id IN (SELECT value FROM json_each(:projects))))"
void query_bind_scope(query *q, project_scope scope);
void query_bind_ids(query *q, const char *name, const store_ids *ids);

bool query_next(query *q);
uint64_t query_hash_row(uint64_t so_far, sqlite3_stmt *statement);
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

/* Reads these, which end in their tables, into an acknowledgement. */
#define ACKNOWLEDGEMENT_COLUMNS                                                         \
    "given.id, suite, name, instrument, testbed, change, head, who, reason, created_ms" \
    " FROM acknowledgement AS given LEFT JOIN benchmark ON benchmark.id = benchmark_id"
void query_acknowledgement(kp_acknowledgement *out, query *q);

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

/* Runs SQL that has no parameters, and may be several statements. */
KP_CHECKED kp_status query_execute(store_txn *connection, const char *sql, kp_error *err);

/* Runs a statement whose only parameter is :id, and counts the rows that it changed. `out_count`
 * may be NULL. */
KP_CHECKED kp_status query_change(int64_t *out_count, store_txn *txn, const char *sql, int64_t id,
                                  kp_error *err);
