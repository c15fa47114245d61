#include "server/store/census.h"

#include "server/store/query.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

kp_status store_census(census *out, store_txn *txn, int64_t now_ms, kp_error *err)
{
    *out = (census){0};
    query q = query_start(txn, "SELECT state, count(*) FROM job GROUP BY state");
    while (query_next(&q)) {
        int state = query_choice(&q, job_state_names);
        out->jobs[state] = query_int(&q);
    }
    KP_TRY(query_finish(&q, err));

    q = query_start(txn, "SELECT (SELECT max(0, :now - min(created_ms)) FROM job"
                         "  WHERE state = 'queued' AND origin != 'backfill'),"
                         " (SELECT count(*) FROM outbox),"
                         " (SELECT count(coalesce(forge_error, notify_error)) FROM project)");
    query_bind_int(&q, ":now", now_ms);
    if (query_next(&q)) {
        out->longest_wait_ms = query_int(&q);
        out->pending_posts = query_int(&q);
        out->failing_projects = query_int(&q);
    }
    return query_finish(&q, err);
}

kp_status store_disk_use(disk_use *out, store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "SELECT max(id) FROM project");
    KP_TRY(query_finish(&q, err));
    const char *path = sqlite3_db_filename(txn->sqlite, "main");
    struct stat file, log;
    struct statvfs disk;
    int moved = 0;
    sqlite3_file_control(txn->sqlite, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved || stat(path, &file) != 0 || statvfs(path, &disk) != 0)
        return kp_fail(err, KP_FAILED, "the database's file was removed or replaced");
    bool has_log = stat(sqlite3_filename_wal(path), &log) == 0;
    *out = (disk_use){.database_bytes = file.st_size + (has_log ? log.st_size : 0),
                      .free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize),
                      .total_bytes = (int64_t)(disk.f_blocks * disk.f_frsize)};
    return KP_OK;
}

kp_status store_touch(store_txn *txn, kp_error *err)
{
    query q = query_start(txn, "PRAGMA user_version");
    int version = query_next(&q) ? (int)query_int(&q) : 0;
    KP_TRY(query_finish(&q, err));
    const char *sql = kp_sprintf(txn->arena, "PRAGMA user_version = %d", version);
    return query_execute(txn, sql, err);
}
