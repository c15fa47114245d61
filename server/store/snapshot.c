/* No checkpoint goes past a reader. So a reader that starts when all of the log is in the main file
 * keeps that file as it is, and complete, for as long as it reads. */
#include "server/store/snapshot.h"

#include "core/base/clock.h"
#include "core/client/http.h"
#include "server/store/connections.h"

#include <sys/stat.h>

enum {
    TRIES = 40,
    HOLD_WRITERS_MS = 250,
    TURN_WAIT_MS = 1000,
    LOOK_AGAIN_MS = 2,
    STEPS_BETWEEN_ASKING = 10000
};

struct store_snapshot {
    store *db;
    store_txn *reader;
    /* SQLite's own handle: closing another one would drop this process's locks on the file. */
    sqlite3_file *file;
    uint64_t size_bytes;
};

static void release(void *object)
{
    store_snapshot *snapshot = object;
    kp_error err;
    /* A reader has nothing to lose. */
    if (snapshot->reader)
        (void)!store_end(snapshot->reader, KP_OK, &err);
    snapshot->db->has_snapshot = false;
}

/* KP_TIMEOUT if readers that began before the last write are still in the way. */
static kp_status empty_log(store_txn *writer, kp_error *err)
{
    for (int64_t deadline_ms = kp_monotonic_ms() + HOLD_WRITERS_MS;; kp_sleep_ms(LOOK_AGAIN_MS)) {
        int frames, copied;
        int code = sqlite3_wal_checkpoint_v2(writer->sqlite, "main", SQLITE_CHECKPOINT_PASSIVE,
                                             &frames, &copied);
        if (code == SQLITE_OK && copied == frames)
            return KP_OK;
        if (code != SQLITE_OK && code != SQLITE_BUSY)
            return store_failure(writer, code, err);
        if (kp_monotonic_ms() >= deadline_ms)
            return kp_fail(err, KP_TIMEOUT, "a long read of the database is in the way");
    }
}

static kp_status start_reading(store_snapshot *snapshot, kp_arena *arena, kp_error *err)
{
    KP_TRY(empty_log(snapshot->db->writer, err));
    KP_TRY(store_read(&snapshot->reader, snapshot->db, arena, err));
    query q = query_start(snapshot->reader,
                          "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    snapshot->size_bytes = query_next(&q) ? (uint64_t)query_int(&q) : 0;
    KP_TRY(query_finish(&q, err));
    int code = sqlite3_file_control(snapshot->reader->sqlite, "main", SQLITE_FCNTL_FILE_POINTER,
                                    &snapshot->file);
    return code == SQLITE_OK ? KP_OK : store_failure(snapshot->reader, code, err);
}

kp_status store_snapshot_take(store_snapshot **out, store *db, kp_arena *arena, kp_error *err)
{
    /* A client can have all of the last one a moment before that is released. */
    int64_t deadline_ms = kp_monotonic_ms() + TURN_WAIT_MS;
    for (; atomic_exchange(&db->has_snapshot, true); kp_sleep_ms(LOOK_AGAIN_MS))
        if (kp_monotonic_ms() >= deadline_ms)
            return kp_fail(err, KP_UNAVAILABLE, "another backup is under way");
    *out = KP_NEW(arena, store_snapshot, 1);
    (*out)->db = db;
    kp_arena_defer(arena, release, *out);
    for (int tries = 0; tries < TRIES; tries++) {
        pthread_mutex_lock(&db->writer_lock);
        kp_status status = start_reading(*out, arena, err);
        pthread_mutex_unlock(&db->writer_lock);
        if (status != KP_TIMEOUT)
            return status;
        kp_sleep_ms(HOLD_WRITERS_MS);
    }
    return KP_UNAVAILABLE;
}

uint64_t store_snapshot_bytes(const store_snapshot *snapshot)
{
    return snapshot->size_bytes;
}

kp_status store_snapshot_read(void *out, store_snapshot *snapshot, uint64_t offset, size_t size,
                              kp_error *err)
{
    sqlite3_file *file = snapshot->file;
    int code = file->pMethods->xRead(file, out, (int)size, (sqlite3_int64)offset);
    return code == SQLITE_OK ? KP_OK : store_failure(snapshot->reader, code, err);
}

typedef struct {
    bool (*cancelled)(void);
} asker;

static int is_cancelled(void *context)
{
    return ((asker *)context)->cancelled();
}

static kp_status check(sqlite3 *sqlite, int64_t size_bytes, kp_error *err)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(
        sqlite,
        "SELECT CASE WHEN user_version = 0 THEN 'it holds no data'"
        " WHEN page_count * page_size != ? THEN 'it is cut off' ELSE quick_check END"
        " FROM pragma_user_version, pragma_page_count, pragma_page_size, pragma_quick_check",
        -1, &statement, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_bind_int64(statement, 1, size_bytes);
    if (code == SQLITE_OK)
        code = sqlite3_step(statement);
    const char *finding = code == SQLITE_ROW ? (const char *)sqlite3_column_text(statement, 0)
                                             : sqlite3_errmsg(sqlite);
    kp_status status = KP_OK;
    if (!kp_equal(finding, "ok"))
        status = kp_fail(err, code == SQLITE_INTERRUPT ? KP_CANCELLED : KP_FAILED, "%s", finding);
    sqlite3_finalize(statement);
    return status;
}

kp_status store_snapshot_check(kp_arena *arena, const char *path, bool (*cancelled)(void),
                               kp_error *err)
{
    struct stat facts;
    if (stat(path, &facts) != 0)
        return kp_fail_errno(err, "cannot read %s", path);
    /* Were it not immutable, SQLite would put side files next to it. */
    const char *uri = kp_sprintf(arena, "file:%s?immutable=1", kp_url_escape(arena, path));
    sqlite3 *sqlite;
    kp_status status;
    if (sqlite3_open_v2(uri, &sqlite, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) == SQLITE_OK) {
        asker context = {cancelled};
        sqlite3_progress_handler(sqlite, STEPS_BETWEEN_ASKING, is_cancelled, &context);
        status = check(sqlite, facts.st_size, err);
    } else {
        status = kp_fail(err, KP_FAILED, "%s", sqlite3_errmsg(sqlite));
    }
    sqlite3_close(sqlite);
    return status;
}
