/* The targets of docs/evidence.md that can be counted in place of timed. */
#include "server/service/access/projects.h"
#include "server/service/history/history.h"
#include "server/service/memo.h"
#include "server/service/pulls/overview.h"
#include "server/service/pulls/warming.h"
#include "server/service/queue/jobs.h"
#include "server/service/results/report_view.h"
#include "server/service/results/uploads.h"
#include "server/store/query.h"
#include "tests/bench/scale/years.h"
#include "tests/unit/folders.h"
#include "tests/unit/testing.h"

typedef struct {
    service backend;
    service_call call;
    project owner;
} world;

static void execute(store_txn *txn, const char *sql)
{
    assert_int_equal(sqlite3_exec(txn->sqlite, sql, NULL, NULL, NULL), SQLITE_OK);
}

static world *new_world(kp_arena *arena, years_plan plan, kp_error *err)
{
    const char *folder = new_folder(arena);
    store *db;
    store_txn *txn;
    world *w = KP_NEW(arena, world, 1);
    assert_ok(store_open(&db, arena, kp_sprintf(arena, "%s/test.db", folder), err));
    assert_ok(store_write(&txn, db, arena, err));
    execute(txn, "COMMIT; PRAGMA synchronous = OFF; BEGIN");
    assert_ok(store_end(txn, KP_OK, err));
    service_init(&w->backend, db, 0, 0);
    w->call = (service_call){&w->backend, arena, .now_ms = INT64_C(1) << 41};
    assert_ok(years_fill(&w->owner.id, &w->backend, plan, err));
    return w;
}

static int64_t number_of(world *w, const char *sql, kp_error *err)
{
    store_txn *txn;
    assert_ok(service_read(&txn, &w->call, err));
    query q = query_start(txn, sql);
    int64_t number = query_next(&q) ? query_int(&q) : 0;
    assert_ok(store_end(txn, query_finish(&q, err), err));
    return number;
}

TEST(a_result_with_100_samples_takes_at_most_700_bytes)
{
    world *w = new_world(arena, (years_plan){"p", 24, 1000}, err);
    int64_t results =
        number_of(w, "SELECT count(*) FROM result_samples WHERE length(samples) = 400", err);
    int64_t bytes =
        number_of(w, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", err);
    REQUIRE(results == 30000, "there are %d results", (int)results);
    print_message("%d bytes for a result\n", (int)(bytes / results));
    assert_in_range(bytes / results, 400, 700);
}

/* SQLite's instructions since the last call. One thread has used one reader and the writer. */
static int64_t steps_taken(world *w, kp_error *err)
{
    int64_t steps = 0;
    for (int writes = 0; writes < 2; writes++) {
        store_txn *txn;
        assert_ok((writes ? service_write : service_read)(&txn, &w->call, err));
        for (sqlite3_stmt *at = NULL; (at = sqlite3_next_stmt(txn->sqlite, at));)
            steps += sqlite3_stmt_status(at, SQLITE_STMTSTATUS_VM_STEP, true);
        assert_ok(store_end(txn, KP_OK, err));
    }
    return steps;
}

static kp_status report(world *w, const char *head, kp_error *err)
{
    kp_report made;
    job instead;
    report_source source = {w->owner.id, .head = head};
    return report_view(&made, &instead, &w->call, source, (row_choice){0}, 0, err);
}

static kp_status history(world *w, const char *name, kp_error *err)
{
    history_page points;
    return history_of_benchmark(&points, &w->call, (history_search){w->owner.id, .id.name = name},
                                (history_range){0}, (store_page){.limit = 100}, err);
}

static kp_status verdicts(world *w, const char *branch, kp_error *err)
{
    commit_verdicts commits;
    return overview_branch(&commits, &w->call, &w->owner, branch, 1, err);
}

static kp_status pulls(world *w, const char *unused, kp_error *err)
{
    (void)unused;
    pull_verdicts open;
    return overview_pulls(&open, &w->call, &w->owner, (store_page){.limit = 26}, err);
}

/* With no state, those of the first pull request. */
static kp_status jobs(world *w, const char *state, kp_error *err)
{
    job_list found;
    return job_page(&found, &w->call, (job_filter){{.ids = {&w->owner.id, 1, 1}}, !state, state},
                    (store_page){.limit = 20}, err);
}

static kp_status add_upload(world *w, const char *commit, kp_error *err)
{
    kp_results results = {0};
    kp_result *result = KP_PUSH(w->call.arena, &results.benchmarks);
    *result = kp_result_named("new");
    result->figures.value = 1;
    upload given = {w->owner.id,
                    commit,
                    "main",
                    .branch = "main",
                    .testbed = "another",
                    .file = "another.json",
                    .hash = "",
                    .results = &results};
    upload_receipt receipt;
    return upload_receive(&receipt, &w->call, &given, err);
}

static kp_status trends(world *w, const char *testbed, kp_error *err)
{
    history_trends found = {.window.testbed = testbed};
    return history_trends_of(&found, &w->call, w->owner.id, err);
}

typedef struct {
    const char *title;
    kp_status (*ask)(world *, const char *, kp_error *);
    const char *about;
} request;

static void assert_no_growth(world *worlds[2], request asked, kp_error *err)
{
    int64_t steps[2];
    for (int i = 0; i < 2; i++) {
        steps_taken(worlds[i], err);
        assert_ok(asked.ask(worlds[i], asked.about, err));
        steps[i] = steps_taken(worlds[i], err);
    }
    REQUIRE(steps[0] > 0 && steps[1] <= steps[0] + steps[0] / 20, "%s: %d steps became %d",
            asked.title, (int)steps[0], (int)steps[1]);
}

TEST(a_longer_past_makes_no_more_work)
{
    /* These read at most 300 runs, which 304 commits have. */
    static const request near[] = {
        {"a report", report, "main"},
        {"a branch's verdicts", verdicts, "main"},
        {"the pull requests", pulls, NULL},
        {"a new benchmark's history", history, "recent"},
        {"an old benchmark's history", history, "retired"},
        {"failed jobs", jobs, "failed"},
        {"a pull request's jobs", jobs, NULL},
        {"an upload", add_upload, "0123456789012345678901234567890123456789"},
    };
    /* And these at most 1,000. */
    static const request far[] = {
        {"a long history", history, "kernel0[size=0]"},
        {"trends", trends, NULL},
        {"trends on a new testbed", trends, "another"},
    };
    world *worlds[] = {new_world(arena, (years_plan){"p", 304, 2}, err),
                       new_world(arena, (years_plan){"p", 904, 2}, err),
                       new_world(arena, (years_plan){"p", 1504, 2}, err)};
    for (size_t i = 0; i < KP_COUNT(near); i++)
        assert_no_growth((world *[]){worlds[0], worlds[2]}, near[i], err);
    assert_ok(add_upload(worlds[1], near[KP_COUNT(near) - 1].about, err));
    for (size_t i = 0; i < KP_COUNT(far); i++)
        assert_no_growth(worlds + 1, far[i], err);
}

static kp_status first_page(world *w, const char *head, kp_error *err)
{
    report_page page;
    report_source source = {w->owner.id, .head = head};
    return report_first_page(&page, &w->call, source, FIRST_PAGE_ROWS, err);
}

TEST(more_benchmarks_make_no_more_work_once_a_project_is_quiet)
{
    static const request first_asked[] = {
        {"a branch's verdicts", verdicts, "main"},
        {"the pull requests", pulls, NULL},
        {"a report's first page", first_page, "main"},
    };
    world *worlds[] = {new_world(arena, (years_plan){"p", 8, 60}, err),
                       new_world(arena, (years_plan){"p", 8, 600}, err)};
    for (size_t i = 0; i < KP_COUNT(worlds); i++) {
        service *backend = &worlds[i]->backend;
        backend->memo = memo_new(arena);
        backend->warming = warming_new(arena);
        warming_note_change(backend, worlds[i]->owner.id, 0);
        warming_note_change(backend, worlds[i]->owner.id, 900);
        assert_int_equal(warming_step(backend, 1000, err), KP_NOT_FOUND);
        assert_ok(warming_step(backend, 1900, err));
        assert_int_equal(warming_step(backend, 9000, err), KP_NOT_FOUND);
    }
    for (size_t i = 0; i < KP_COUNT(first_asked); i++)
        assert_no_growth(worlds, first_asked[i], err);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_with_100_samples_takes_at_most_700_bytes),
        cmocka_unit_test(a_longer_past_makes_no_more_work),
        cmocka_unit_test(more_benchmarks_make_no_more_work_once_a_project_is_quiet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
