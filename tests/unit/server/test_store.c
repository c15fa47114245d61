/* Opening a database, with migrations of our own in place of the product's. */
#include "core/base/clock.h"
#include "server/store/connections.h"
#include "server/store/values.h"
#include "tests/unit/folders.h"
#include "tests/unit/testing.h"

/* The third fails where two rows have the same text. */
const kp_embedded_file store_migrations[] = {
    {"1", "CREATE TABLE note (text TEXT)", NULL},
    {"2", "UPDATE note SET text = upper(text); CREATE TABLE other (id)", NULL},
    {"3", "CREATE UNIQUE INDEX once ON note (text) -- A comment ends it.", NULL},
    {0},
};

/* These migrations have no runs whose values would have to be written anew. */
kp_status store_values_restore(store_txn *txn, kp_error *err)
{
    (void)txn;
    (void)err;
    return KP_OK;
}

/* Runs a statement outside any store, and gives the first value that it yields. */
static const char *ask(kp_arena *arena, const char *path, const char *sql)
{
    sqlite3 *sqlite;
    sqlite3_stmt *statement;
    assert_int_equal(sqlite3_open(path, &sqlite), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(sqlite, sql, -1, &statement, NULL), SQLITE_OK);
    assert_in_range(sqlite3_step(statement), SQLITE_ROW, SQLITE_DONE);
    const char *value = kp_strdup(arena, (const char *)sqlite3_column_text(statement, 0));
    sqlite3_finalize(statement);
    sqlite3_close(sqlite);
    return value;
}

static const char *first_version(kp_arena *arena)
{
    const char *folder = new_folder(arena);
    const char *path = kp_sprintf(arena, "%s/test.db", folder);
    ask(arena, path, store_migrations[0].start);
    ask(arena, path, "INSERT INTO note VALUES ('a'), ('b')");
    ask(arena, path, "PRAGMA user_version = 1");
    return path;
}

static const char *contents(kp_arena *arena, const char *path)
{
    return ask(arena, path,
               "SELECT user_version || ' ' || (SELECT group_concat(name) FROM sqlite_schema) || ' '"
               " || (SELECT group_concat(text) FROM note) FROM pragma_user_version");
}

TEST(a_failed_migration_undoes_those_before_it_too)
{
    const char *path = first_version(arena);
    ask(arena, path, "INSERT INTO note VALUES ('a')");
    store *db;
    assert_fails(store_open(&db, arena, path, err), KP_FAILED,
                 "nothing was changed, as the migration to schema 3 failed: database: UNIQUE");
    assert_string_equal(contents(arena, path), "1 note a,b,a");

    ask(arena, path, "DELETE FROM note WHERE rowid = 3");
    assert_ok(store_open(&db, arena, path, err));
    assert_string_equal(contents(arena, path), "3 note,other,once A,B");
}

TEST(a_migration_that_leaves_an_orphan_is_undone)
{
    const char *path = first_version(arena);
    ask(arena, path, "CREATE TABLE reply (text REFERENCES note (text) ON UPDATE CASCADE)");
    ask(arena, path, "INSERT INTO reply VALUES ('a')");
    store *db;
    assert_fails(store_open(&db, arena, path, err), KP_FAILED,
                 "nothing was changed, as a row of the table reply refers to a missing note");
    assert_string_equal(contents(arena, path), "1 note,reply a,b");
}

TEST(foreign_keys_are_enforced_after_a_migration_and_without_one)
{
    const char *path = first_version(arena);
    for (int opening = 0; opening < 2; opening++) {
        store *db;
        store_txn *txn;
        assert_ok(store_open(&db, arena, path, err));
        assert_ok(store_write(&txn, db, arena, err));
        query q = query_start(txn, "PRAGMA foreign_keys");
        assert_true(query_next(&q));
        assert_int_equal(query_int(&q), 1);
        assert_ok(store_end(txn, query_finish(&q, err), err));
    }
}

TEST(every_commit_is_synced_for_a_power_cut)
{
    store *db;
    store_txn *txn;
    assert_ok(store_open(&db, arena, first_version(arena), err));
    assert_ok(store_write(&txn, db, arena, err));
    query q = query_start(txn, "SELECT journal_mode || ' ' || synchronous"
                               " FROM pragma_journal_mode, pragma_synchronous");
    assert_true(query_next(&q));
    assert_string_equal(query_text(&q), "wal 2"); /* 2 is FULL. */
    assert_ok(store_end(txn, query_finish(&q, err), err));
}

TEST(nothing_is_written_after_sqlite_has_ended_a_transaction)
{
    const char *path = first_version(arena);
    store *db;
    store_txn *txn;
    assert_ok(store_open(&db, arena, path, err));
    assert_ok(store_write(&txn, db, arena, err));
    query q = query_start(txn, "INSERT OR ROLLBACK INTO note VALUES ('A')");
    assert_fails(query_finish(&q, err), KP_CONFLICT, "UNIQUE");
    q = query_start(txn, "INSERT INTO note VALUES ('C')");
    assert_fails(store_end(txn, query_finish(&q, err), err), KP_FAILED, "ROLLBACK");
    assert_string_equal(contents(arena, path), "3 note,other,once A,B");
}

typedef struct {
    store *db;
    const char *note; /* "urgent" is. */
    pthread_t thread;
} scribe;

static void *write_note(void *object)
{
    const scribe *self = object;
    kp_arena arena = {0};
    kp_error err;
    store_txn *txn;
    if ((kp_equal(self->note, "urgent") ? store_write_urgently
                                        : store_write)(&txn, self->db, &arena, &err) != KP_OK)
        return NULL;
    query q = query_start(txn, "INSERT INTO note VALUES (:text)");
    query_bind_text(&q, ":text", self->note);
    return store_end(txn, query_finish(&q, &err), &err) == KP_OK ? object : NULL;
}

TEST(an_urgent_writer_goes_before_those_that_wait)
{
    const char *path = first_version(arena);
    store *db;
    store_txn *txn;
    assert_ok(store_open(&db, arena, path, err));
    assert_ok(store_write(&txn, db, arena, err));
    scribe scribes[] = {{db, .note = "1"}, {db, .note = "2"}, {db, .note = "urgent"}};
    for (size_t i = 0; i < KP_COUNT(scribes); i++) {
        assert_int_equal(pthread_create(&scribes[i].thread, NULL, write_note, &scribes[i]), 0);
        kp_sleep_ms(5);
    }
    for (int i = 0; i < 60000 && !db->urgent_waiting; i++)
        kp_sleep_ms(1);
    assert_ok(store_end(txn, KP_OK, err));
    for (size_t i = 0; i < KP_COUNT(scribes); i++)
        pthread_join(scribes[i].thread, NULL);
    assert_string_equal(
        ask(arena, path, "SELECT text || (SELECT count(*) FROM note) FROM note WHERE rowid = 3"),
        "urgent5");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_migration_undoes_those_before_it_too),
        cmocka_unit_test(a_migration_that_leaves_an_orphan_is_undone),
        cmocka_unit_test(foreign_keys_are_enforced_after_a_migration_and_without_one),
        cmocka_unit_test(every_commit_is_synced_for_a_power_cut),
        cmocka_unit_test(nothing_is_written_after_sqlite_has_ended_a_transaction),
        cmocka_unit_test(an_urgent_writer_goes_before_those_that_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
