/* The least that storing a result file can cost: cJSON's parse, and one insert for each row into
 * one table with no index, in one transaction that is as durable as the server's.
 * Usage: bench_bare_upload DATABASE FILE
 * For each line on its input it stores the file, and prints the seconds that took. */
#include "core/base/file.h"

#include <cjson/cJSON.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_SAMPLES = 1000, MOST_FILE_BYTES = 64 << 20 };

static void require(bool holds, const char *step)
{
    if (holds)
        return;
    fprintf(stderr, "bench_bare_upload: cannot %s\n", step);
    exit(1);
}

static void execute(sqlite3 *db, const char *sql)
{
    require(sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK, sql);
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void insert_row(sqlite3_stmt *insert, const cJSON *row)
{
    static const char *const texts[] = {"name",   "group", "instrument",
                                        "device", "unit",  "output_hash"};
    float samples[MOST_SAMPLES];
    int count = 0, column = 1;
    const cJSON *given = cJSON_GetObjectItemCaseSensitive(row, "samples");
    for (const cJSON *at = given ? given->child : NULL; at && count < MOST_SAMPLES; at = at->next)
        samples[count++] = (float)at->valuedouble;
    for (size_t i = 0; i < KP_COUNT(texts); i++)
        sqlite3_bind_text(insert, column++,
                          cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(row, texts[i])), -1,
                          SQLITE_STATIC);
    sqlite3_bind_double(insert, column++,
                        cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(row, "value")));
    sqlite3_bind_blob(insert, column, samples, count * (int)sizeof *samples, SQLITE_STATIC);
    require(sqlite3_step(insert) == SQLITE_DONE, "insert a row");
    sqlite3_reset(insert);
}

static void store_file(sqlite3 *db, sqlite3_stmt *insert, kp_str text)
{
    cJSON *root = cJSON_ParseWithLength(text.data, text.size);
    const cJSON *rows = cJSON_GetObjectItemCaseSensitive(root, "benchmarks");
    require(rows && rows->child, "find rows in the file");
    execute(db, "BEGIN IMMEDIATE");
    for (const cJSON *row = rows->child; row; row = row->next)
        insert_row(insert, row);
    execute(db, "COMMIT");
    cJSON_Delete(root);
}

int main(int argc, char **argv)
{
    kp_arena arena = {0};
    kp_error err;
    kp_str text;
    sqlite3 *db;
    sqlite3_stmt *insert;
    require(argc == 3, "run without DATABASE and FILE");
    require(kp_file_read(&text, &arena, argv[2], MOST_FILE_BYTES, &err) == KP_OK, "read the file");
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* As the server has it. */
    require(sqlite3_open_v2(argv[1], &db,
                            SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                            NULL) == SQLITE_OK,
            "open the database");
    execute(
        db,
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        " CREATE TABLE result (name, group_name, instrument, device, unit, hash, value, samples)");
    require(sqlite3_prepare_v2(db, "INSERT INTO result VALUES (?, ?, ?, ?, ?, ?, ?, ?)", -1,
                               &insert, NULL) == SQLITE_OK,
            "prepare the insert");
    for (char line[8]; fgets(line, sizeof line, stdin);) {
        double start_s = now_s();
        store_file(db, insert, text);
        printf("%.6f\n", now_s() - start_s);
        fflush(stdout);
    }
    sqlite3_finalize(insert);
    sqlite3_close(db);
    kp_arena_free(&arena);
    return 0;
}
