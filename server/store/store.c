#include "server/store/store.h"

#include "core/base/file.h"
#include "server/store/query.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_IDLE_READERS = 8, BUSY_TIMEOUT_MS = 10000 };

/* In order; the database's user_version counts how many it has had. */
extern const kp_embedded_file store_migrations[];

struct store {
    const char *path;
    /* One connection does every write and checkpoint, which avoids a rare race in SQLite's WAL. */
    pthread_mutex_t writer_lock;
    store_txn *writer;
    pthread_mutex_t readers_lock;
    store_txn *idle_readers;
    size_t idle_count;
};

static kp_status execute(store_txn *connection, const char *sql, kp_error *err)
{
    if (sqlite3_exec(connection->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
        return kp_fail(err, KP_FAILED, "database: %s", sqlite3_errmsg(connection->sqlite));
    return KP_OK;
}

static void disconnect(store_txn *connection)
{
    if (!connection)
        return;
    for (size_t i = 0; i < STATEMENT_CACHE_SIZE; i++)
        sqlite3_finalize(connection->cache[i].statement);
    sqlite3_close(connection->sqlite);
    free(connection);
}

static kp_status connect_to(store_txn **out, store *db, int flags, kp_error *err)
{
    store_txn *connection = calloc(1, sizeof *connection);
    if (!connection)
        return kp_fail(err, KP_FAILED, "out of memory");
    connection->db = db;
    flags |= SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE;
    if (sqlite3_open_v2(db->path, &connection->sqlite, flags, NULL) != SQLITE_OK) {
        kp_error_set(err, "database: %s", sqlite3_errmsg(connection->sqlite));
        disconnect(connection);
        return KP_FAILED;
    }
    sqlite3_busy_timeout(connection->sqlite, BUSY_TIMEOUT_MS);
    *out = connection;
    return KP_OK;
}

static kp_status apply_migration(store *db, kp_arena *arena, int64_t index, kp_error *err)
{
    store_txn *txn;
    KP_TRY(store_write(&txn, db, arena, err));
    const char *sql = kp_sprintf(arena, "%s; PRAGMA user_version = %d",
                                 store_migrations[index].start, (int)index + 1);
    return store_end(txn, execute(txn, sql, err), err);
}

static kp_status prepare_file(store *db, kp_arena *arena, kp_error *err)
{
    int64_t known = 0;
    while (store_migrations[known].name)
        known++;
    query q = query_start(db->writer, "PRAGMA user_version");
    int64_t version = query_next(&q) ? query_int(&q) : 0;
    KP_TRY(query_finish(&q, err));
    if (version < 0 || version > known)
        return kp_fail(err, KP_FAILED,
                       "a newer kernelpace wrote it (schema %d, and this one knows %d); upgrade",
                       (int)version, (int)known);

    KP_TRY(execute(db->writer,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
                   err));
    for (; version < known; version++)
        KP_TRY(apply_migration(db, arena, version, err));
    return KP_OK;
}

static void close_store(void *object)
{
    store *db = object;
    while (db->idle_readers) {
        store_txn *reader = db->idle_readers;
        db->idle_readers = reader->next_idle;
        disconnect(reader);
    }
    disconnect(db->writer);
}

kp_status store_open(store **out, kp_arena *arena, const char *path, kp_error *err)
{
    store *db = KP_NEW(arena, store, 1);
    *db = (store){.path = kp_strdup(arena, path),
                  .writer_lock = PTHREAD_MUTEX_INITIALIZER,
                  .readers_lock = PTHREAD_MUTEX_INITIALIZER};
    kp_arena_defer(arena, close_store, db);
    /* It holds webhook secrets. SQLite gives its side files the same mode. */
    if (!kp_file_exists(path))
        KP_TRY(kp_file_write(path, kp_str_of(""), 0600, err));

    kp_status status = connect_to(&db->writer, db, SQLITE_OPEN_READWRITE, err);
    if (status == KP_OK)
        status = prepare_file(db, arena, err);
    *out = db;
    return status == KP_OK ? KP_OK : kp_context(err, status, "cannot open %s", path);
}

static void give_back(store_txn *txn)
{
    store *db = txn->db;
    if (txn == db->writer) {
        pthread_mutex_unlock(&db->writer_lock);
        return;
    }
    pthread_mutex_lock(&db->readers_lock);
    bool keep = db->idle_count < MAX_IDLE_READERS;
    if (keep) {
        txn->next_idle = db->idle_readers;
        db->idle_readers = txn;
        db->idle_count++;
    }
    pthread_mutex_unlock(&db->readers_lock);
    if (!keep)
        disconnect(txn);
}

static kp_status begin(store_txn **out, store_txn *txn, kp_arena *arena, const char *sql,
                       kp_error *err)
{
    txn->arena = arena;
    kp_status status = execute(txn, sql, err);
    if (status == KP_OK)
        *out = txn;
    else
        give_back(txn);
    return status;
}

kp_status store_read(store_txn **out, store *db, kp_arena *arena, kp_error *err)
{
    pthread_mutex_lock(&db->readers_lock);
    store_txn *reader = db->idle_readers;
    if (reader) {
        db->idle_readers = reader->next_idle;
        db->idle_count--;
    }
    pthread_mutex_unlock(&db->readers_lock);
    if (!reader)
        KP_TRY(connect_to(&reader, db, SQLITE_OPEN_READONLY, err));
    return begin(out, reader, arena, "BEGIN", err);
}

kp_status store_write(store_txn **out, store *db, kp_arena *arena, kp_error *err)
{
    pthread_mutex_lock(&db->writer_lock);
    return begin(out, db->writer, arena, "BEGIN IMMEDIATE", err);
}

kp_status store_end(store_txn *txn, kp_status status, kp_error *err)
{
    if (status == KP_OK)
        status = execute(txn, "COMMIT", err);
    if (!sqlite3_get_autocommit(txn->sqlite))
        sqlite3_exec(txn->sqlite, "ROLLBACK", NULL, NULL, NULL);
    give_back(txn);
    return status;
}
