/* The write-ahead log starts over only at a moment when no reader uses it. Under steady reading
 * there is none, and it would grow without end, unless the writer now and then waits for one. */
#include "core/base/clock.h"
#include "server/store/connections.h"

enum { CHECKPOINT_PAGES = 1000, WAIT_EVERY_PAGES = 6000, LONGEST_WAIT_MS = 250, PAUSE_MS = 5 };

/* Once all is copied, new readers leave the log alone, so only those under way are waited for.
 * SQLite's own wait is for one of its locks, which new readers can keep taking. */
void store_empty_log(store *db, int mode)
{
    sqlite3 *writer = db->writer->sqlite;
    int64_t deadline_ms = kp_monotonic_ms() + LONGEST_WAIT_MS;
    sqlite3_busy_timeout(writer, 0);
    while (sqlite3_wal_checkpoint_v2(writer, NULL, mode, NULL, NULL) == SQLITE_BUSY &&
           kp_monotonic_ms() < deadline_ms)
        kp_sleep_ms(PAUSE_MS);
    sqlite3_busy_timeout(writer, STORE_BUSY_TIMEOUT_MS);
}

/* The commit is durable already, so a checkpoint that fails is left to the next. */
static int after_commit(void *context, sqlite3 *writer, const char *name, int log_pages)
{
    store *db = context;
    if (log_pages < db->waited_at_pages)
        db->waited_at_pages = 0;
    /* A backup reads for longer than anyone would wait. */
    if (log_pages >= db->waited_at_pages + WAIT_EVERY_PAGES && !db->has_snapshot) {
        db->waited_at_pages = log_pages;
        store_empty_log(db, SQLITE_CHECKPOINT_RESTART);
    } else if (log_pages >= CHECKPOINT_PAGES) {
        sqlite3_wal_checkpoint(writer, name);
    }
    return SQLITE_OK;
}

void store_take_checkpoints(store *db)
{
    sqlite3_wal_hook(db->writer->sqlite, after_commit, db);
}
