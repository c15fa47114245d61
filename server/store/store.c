#include "server/store/store.h"

#include "core/base/file.h"
#include "core/base/log.h"
#include "server/store/connections.h"
#include "server/store/values.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_IDLE_READERS = 8, MOST_TIMES_OVERTAKEN = 8 };

/* In order; the database's user_version counts how many it has had. */
extern const kp_embedded_file store_migrations[];

int64_t store_changes(const store *db)
{
    return db->changes;
}

unsigned store_disk_failures(const store *db)
{
    return db->disk_failures;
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
    sqlite3_busy_timeout(connection->sqlite, STORE_BUSY_TIMEOUT_MS);
    *out = connection;
    return KP_OK;
}

static void give_back(store_txn *txn)
{
    store *db = txn->db;
    if (txn == db->writer) {
        db->changes = sqlite3_total_changes64(txn->sqlite);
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
    txn->reads = NULL;
    kp_status status = query_execute(txn, sql, err);
    if (status == KP_OK)
        *out = txn;
    else
        give_back(txn);
    return status;
}

static kp_status check_foreign_keys(store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "SELECT \"table\", parent FROM pragma_foreign_key_check LIMIT 1");
    const char *child = query_next(&q) ? query_text(&q) : NULL;
    const char *parent = child ? query_text(&q) : NULL;
    KP_TRY(query_finish(&q, err));
    if (child)
        return kp_fail(err, KP_FAILED,
                       "nothing was changed, as a row of the table %s refers to a missing %s;"
                       " PRAGMA foreign_key_check lists such rows",
                       child, parent);
    return KP_OK;
}

/* All in one transaction, so that after a failure the former executable can still open the file. */
static kp_status migrate(store_txn *txn, int version, kp_error *err)
{
    for (; store_migrations[version].name; version++) {
        kp_status status = query_execute(txn, store_migrations[version].start, err);
        if (status != KP_OK)
            return kp_context(err, status,
                              "nothing was changed, as the migration to schema %d failed",
                              version + 1);
    }
    KP_TRY(store_values_restore(txn, err));
    KP_TRY(check_foreign_keys(txn, err));
    return query_execute(txn, kp_sprintf(txn->arena, "PRAGMA user_version = %d", version), err);
}

/* SQLite notices missing pages, but reads zeros for the missing end of the last one. Beside a log,
 * that page may be one whose checkpoint was cut off, and will be repeated. */
static bool ends_inside_a_page(store_txn *txn, int64_t page_bytes)
{
    struct stat file, log;
    const char *path = sqlite3_db_filename(txn->sqlite, "main");
    bool has_log = stat(sqlite3_filename_wal(path), &log) == 0 && log.st_size;
    return !has_log && stat(path, &file) == 0 && file.st_size % page_bytes;
}

static kp_status read_version(int *out, store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "SELECT * FROM pragma_user_version, pragma_page_size");
    *out = query_next(&q) ? (int)query_int(&q) : 0;
    if (q.rows && ends_inside_a_page(txn, query_int(&q)))
        q.code = SQLITE_CORRUPT;
    return query_finish(&q, err);
}

/* A file that schema 1 began must be written anew once, before it can give space back. */
static kp_status make_shrinkable(store *db, kp_arena *arena, kp_error *err)
{
    store_txn *txn;
    KP_TRY(store_read(&txn, db, arena, err));
    query q = query_start(txn, "SELECT auto_vacuum FROM pragma_auto_vacuum");
    bool is_shrinkable = query_next(&q) && query_int(&q);
    KP_TRY(store_end(txn, query_finish(&q, err), err));
    if (!is_shrinkable && query_execute(db->writer, "VACUUM", err) != KP_OK)
        kp_log_warning("the database gives no space back until a start has room to copy it: %s",
                       err->message);
    return KP_OK;
}

static kp_status prepare_file(store *db, kp_arena *arena, kp_error *err)
{
    int known = 0, version;
    while (store_migrations[known].name)
        known++;
    store_txn *txn = db->writer;
    pthread_mutex_lock(&db->writer_lock);
    KP_TRY(begin(&txn, txn, arena, "BEGIN", err));
    KP_TRY(store_end(txn, read_version(&version, txn, err), err));
    if (version < 0 || version > known)
        return kp_fail(err, KP_FAILED,
                       "a newer kernelpace wrote it (schema %d, and this one knows %d); upgrade",
                       version, known);

    /* FULL has each commit on the disk before it returns, so that a power cut cannot undo it.
     * The limit gives back the room that the log took during a backup. */
    KP_TRY(query_execute(txn,
                         "PRAGMA auto_vacuum = INCREMENTAL;"
                         " PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                         " PRAGMA journal_size_limit = 67108864",
                         err));
    store_take_checkpoints(db);
    if (version < known) {
        /* A migration drops the tables that it rebuilds, which must not cascade. Inside a
         * transaction, SQLite would ignore this setting. */
        KP_TRY(query_execute(txn, "PRAGMA foreign_keys = OFF", err));
        KP_TRY(store_write(&txn, db, arena, err));
        KP_TRY(store_end(txn, migrate(txn, version, err), err));
    }
    KP_TRY(make_shrinkable(db, arena, err));
    return query_execute(txn, "PRAGMA foreign_keys = ON", err);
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

/* To count its memory, SQLite takes one lock for all threads around each allocation. */
static void stop_counting_memory(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

kp_status store_open(store **out, kp_arena *arena, const char *path, kp_error *err)
{
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, stop_counting_memory);
    store *db = KP_NEW(arena, store, 1);
    *db = (store){.path = kp_strdup(arena, path),
                  .writer_lock = PTHREAD_MUTEX_INITIALIZER,
                  .urgent_served = PTHREAD_COND_INITIALIZER,
                  .readers_lock = PTHREAD_MUTEX_INITIALIZER};
    kp_arena_defer(arena, close_store, db);
    /* It holds webhook secrets. SQLite gives its side files the same mode. */
    if (!kp_file_exists(path))
        KP_TRY(kp_file_write(path, kp_str_of(""), 0600, err));

    kp_status status = connect_to(&db->writer, db, SQLITE_OPEN_READWRITE, err);
    if (status == KP_OK)
        status = prepare_file(db, arena, err);
    *out = db;
    return status == KP_OK ? KP_OK : kp_context(err, KP_FAILED, "cannot open %s", path);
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
    for (int i = 0; i < MOST_TIMES_OVERTAKEN && db->urgent_waiting; i++)
        pthread_cond_wait(&db->urgent_served, &db->writer_lock);
    return begin(out, db->writer, arena, "BEGIN IMMEDIATE", err);
}

kp_status store_write_urgently(store_txn **out, store *db, kp_arena *arena, kp_error *err)
{
    db->urgent_waiting++;
    pthread_mutex_lock(&db->writer_lock);
    db->urgent_waiting--;
    pthread_cond_broadcast(&db->urgent_served);
    return begin(out, db->writer, arena, "BEGIN IMMEDIATE", err);
}

kp_status store_end(store_txn *txn, kp_status status, kp_error *err)
{
    if (status == KP_OK)
        status = query_execute(txn, "COMMIT", err);
    if (!sqlite3_get_autocommit(txn->sqlite))
        sqlite3_exec(txn->sqlite, "ROLLBACK", NULL, NULL, NULL);
    give_back(txn);
    return status;
}
