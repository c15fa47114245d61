/* The queue on a real database and a scripted clock. */
#include "server/service/access/access.h"
#include "server/service/access/projects.h"
#include "server/service/queue/fleet.h"
#include "server/service/queue/jobs.h"
#include "server/service/queue/leases.h"
#include "server/service/results/report_view.h"
#include "tests/unit/folders.h"
#include "tests/unit/measurements.h"

enum { LEASE_MS = 1000 };

typedef struct {
    service service;
    service_call call;
    project owner;
} world;

static world *new_world(kp_arena *arena, kp_error *err)
{
    const char *folder = new_folder(arena);
    store *db;
    assert_ok(store_open(&db, arena, kp_sprintf(arena, "%s/test.db", folder), err));
    world *w = KP_NEW(arena, world, 1);
    service_init(&w->service, db, LEASE_MS, 3600000);
    w->call = (service_call){&w->service, arena, .now_ms = 1000000};
    w->owner = project_defaults("s");
    w->owner.name = "p";
    assert_ok(project_create(&w->owner, &w->call, err));
    return w;
}

static void queue(world *w, kp_error *err)
{
    job queued;
    assert_ok(job_queue(&queued, &w->call, w->owner.id, (kp_job_spec){.head = "main"}, NULL, err));
}

static lease_proof claim(world *w, int64_t token_id, kp_error *err)
{
    kp_lease lease;
    assert_ok(
        lease_claim(&lease, &w->call, &(token){.id = token_id}, &(kp_runner){.name = "r"}, 0, err));
    return (lease_proof){lease.job_id, lease.attempt, token_id};
}

static job newest_after(world *w, int64_t elapsed_ms, kp_error *err)
{
    w->call.now_ms += elapsed_ms;
    assert_ok(lease_sweep(&w->call, err));
    job_list found;
    assert_ok(job_page(&found, &w->call, (job_filter){.scope.ids = {&w->owner.id, 1, 1}},
                       (store_page){.limit = 1}, err));
    return found.items[0];
}

TEST(jobs_are_claimed_once_each_oldest_first)
{
    world *w = new_world(arena, err);
    queue(w, err);
    queue(w, err);
    kp_lease lease;
    token elsewhere = {.id = 9, .project_id = w->owner.id + 1};
    assert_int_equal(lease_claim(&lease, &w->call, &elsewhere, &(kp_runner){.name = "r"}, 0, err),
                     KP_NOT_FOUND);
    assert_int_equal(claim(w, 1, err).job_id, 1);
    assert_int_equal(claim(w, 1, err).job_id, 2);
    assert_int_equal(
        lease_claim(&lease, &w->call, &(token){.id = 1}, &(kp_runner){.name = "r"}, 0, err),
        KP_NOT_FOUND);
}

static int64_t add_project(world *w, const char *name, const char *labels, kp_error *err)
{
    project added = project_defaults("s");
    added.name = name;
    kp_labels_split(&added.runner_labels, w->call.arena, labels);
    assert_ok(project_create(&added, &w->call, err));
    return added.id;
}

static void queue_for(world *w, int64_t project_id, job_origin origin, int count, kp_error *err)
{
    store_txn *txn;
    assert_ok(service_write(&txn, &w->call, err));
    for (int i = 0; i < count; i++) {
        job record = {.project_id = project_id,
                      .state = JOB_QUEUED,
                      .origin = origin,
                      .spec.head = "main",
                      .created_ms = w->call.now_ms++};
        assert_ok(job_add_for_testbeds(&record, txn, err));
    }
    assert_ok(store_end(txn, KP_OK, err));
}

/* The ids of the jobs that one runner gets, or with `at_once` as many runners as there are jobs. */
static const char *served(world *w, token holder, kp_runner runner, bool at_once, kp_error *err)
{
    kp_buf ids = {.arena = w->call.arena};
    for (kp_lease lease; lease_claim(&lease, &w->call, &holder, &runner, 0, err) == KP_OK;) {
        kp_buf_printf(&ids, " %d", (int)lease.job_id);
        lease_proof proof = {lease.job_id, lease.attempt, holder.id};
        if (!at_once)
            assert_ok(lease_fail(&w->call, proof, "over", err));
    }
    return kp_buf_text(&ids);
}

static const char *foretold(world *w, kp_error *err)
{
    job_list jobs;
    assert_ok(fleet_queue(&jobs, &w->call, (project_scope){.with_all = true}, 100, err));
    kp_buf ids = {.arena = w->call.arena};
    for (size_t i = 0; i < jobs.count; i++)
        if (jobs.items[i].state == JOB_QUEUED)
            kp_buf_printf(&ids, " %d", (int)jobs.items[i].id);
    return kp_buf_text(&ids);
}

TEST(pull_requests_go_before_backfill_and_projects_take_turns)
{
    world *w = new_world(arena, err);
    int64_t p = w->owner.id, q = add_project(w, "q", "", err), r = add_project(w, "r", "", err);
    queue_for(w, p, ORIGIN_BACKFILL, 2, err); /* 1, 2 */
    queue_for(w, q, ORIGIN_BACKFILL, 2, err); /* 3, 4 */
    queue_for(w, r, ORIGIN_DRIFT, 1, err);    /* 5 */
    queue_for(w, r, ORIGIN_PUSH, 1, err);     /* 6 */
    w->call.now_ms += 600000;
    queue_for(w, p, ORIGIN_PULL_REQUEST, 4, err); /* 7 to 10 */
    queue_for(w, q, ORIGIN_PULL_REQUEST, 2, err); /* 11, 12 */
    queue_for(w, r, ORIGIN_API, 1, err);          /* 13 */
    assert_string_equal(served(w, (token){.id = 1}, (kp_runner){.name = "r"}, false, err),
                        " 7 11 13 8 12 9 10 6 5 3 1 4 2");
}

TEST(a_project_that_holds_many_runners_waits_until_the_others_hold_as_many)
{
    world *w = new_world(arena, err);
    token holder = {.id = 1};
    kp_runner runner = {.name = "r"};
    int64_t q = add_project(w, "q", "", err);
    queue_for(w, w->owner.id, ORIGIN_PULL_REQUEST, 2, err);
    assert_string_equal(served(w, holder, runner, true, err), " 1 2");
    queue_for(w, w->owner.id, ORIGIN_PULL_REQUEST, 2, err); /* 3, 4 */
    queue_for(w, q, ORIGIN_PULL_REQUEST, 4, err);           /* 5 to 8 */
    assert_string_equal(foretold(w, err), " 5 6 3 7 4 8");
    assert_string_equal(served(w, holder, runner, true, err), " 5 6 3 7 4 8");
}

TEST(a_job_goes_only_to_a_runner_with_all_its_projects_labels_and_says_if_there_is_none)
{
    world *w = new_world(arena, err);
    const char *secret;
    token holder = {.name = "runner", .role = ROLE_RUNNER};
    assert_ok(token_issue(&secret, &holder, &w->call, err));
    int64_t plain = w->owner.id;
    w->owner.id = add_project(w, "picky", "sm90,nvlink", err);
    kp_runner partly = {.name = "partly", .testbed = "small"},
              fully = {.name = "fully", .testbed = "big"};
    kp_labels_split(&partly.labels, arena, "sm90,nvlink2");
    kp_labels_split(&fully.labels, arena, "nvlink,more,sm90");

    queue(w, err);
    queue_for(w, plain, ORIGIN_BACKFILL, 1, err);
    assert_string_equal(served(w, holder, partly, false, err), " 2");
    assert_string_equal(newest_after(w, 1, err).reason,
                        "no runner is alive with the labels sm90, nvlink");
    assert_string_equal(served(w, holder, fully, false, err), " 1");
    queue(w, err); /* Not also for the testbed whose runner could never take it. */
    assert_int_equal(newest_after(w, 1, err).id, 3);
    assert_null(newest_after(w, 1, err).reason);
    assert_int_equal(newest_after(w, 61000, err).state, JOB_QUEUED);
    assert_string_equal(newest_after(w, 3600001, err).reason,
                        "no runner came with the labels sm90, nvlink in 60m");
}

TEST(late_results_are_taken_while_nobody_else_has_the_job)
{
    world *w = new_world(arena, err);
    queue(w, err);
    lease_proof proof = claim(w, 1, err);
    assert_int_equal(newest_after(w, LEASE_MS + 1, err).state, JOB_QUEUED);
    assert_int_equal(lease_renew(&w->call, proof, NULL, NULL, err), KP_CONFLICT);
    assert_int_equal(lease_fail(&w->call, proof, "x", err), KP_CONFLICT);
    kp_measurement measurement = new_measurement();
    assert_ok(lease_finish(&w->call, proof, &measurement, err));
    assert_int_equal(newest_after(w, 1, err).state, JOB_DONE);
}

TEST(heartbeats_keep_a_lease_and_silence_loses_it)
{
    world *w = new_world(arena, err);
    queue(w, err);
    lease_proof proof = claim(w, 1, err);
    for (int beat = 0; beat < 5; beat++) {
        assert_int_equal(newest_after(w, LEASE_MS - 1, err).state, JOB_RUNNING);
        assert_ok(lease_renew(&w->call, proof, &(kp_progress){"busy", 0.5}, &(kp_health){0}, err));
    }
    assert_int_equal(newest_after(w, LEASE_MS + 1, err).state, JOB_QUEUED);
}

TEST(a_clock_that_steps_back_keeps_no_dead_runners_lease)
{
    world *w = new_world(arena, err);
    queue(w, err);
    claim(w, 1, err);
    assert_int_equal(newest_after(w, -500 * LEASE_MS, err).state, JOB_RUNNING);
    assert_int_equal(newest_after(w, LEASE_MS + 1, err).state, JOB_QUEUED);
}

TEST(a_clock_that_steps_forward_costs_no_live_runner_its_lease)
{
    enum { STEP_MS = 500 * LEASE_MS };
    world *w = new_world(arena, err);
    queue(w, err);
    claim(w, 1, err);
    w->call.now_ms += STEP_MS;
    assert_ok(lease_follow_clock(&w->call, STEP_MS, err));
    assert_int_equal(newest_after(w, LEASE_MS - 1, err).state, JOB_RUNNING);
}

TEST(a_runner_that_lost_its_lease_cannot_overwrite_its_successor)
{
    world *w = new_world(arena, err);
    queue(w, err);
    lease_proof old = claim(w, 1, err);
    newest_after(w, LEASE_MS + 1, err);
    lease_proof present = claim(w, 1, err), other_token = {present.job_id, present.attempt, 2};

    kp_measurement measurement = new_measurement();
    const lease_proof wrong[] = {old, other_token};
    for (size_t i = 0; i < KP_COUNT(wrong); i++) {
        assert_int_equal(lease_renew(&w->call, wrong[i], &(kp_progress){0}, &(kp_health){0}, err),
                         KP_CONFLICT);
        assert_int_equal(lease_append_log(&w->call, wrong[i], 0, kp_str_of("x"), err), KP_CONFLICT);
        assert_int_equal(lease_finish(&w->call, wrong[i], &measurement, err), KP_CONFLICT);
        assert_int_equal(lease_fail(&w->call, wrong[i], "x", err), KP_CONFLICT);
        assert_int_equal(lease_release(&w->call, wrong[i], "x", err), KP_CONFLICT);
    }
    assert_ok(lease_finish(&w->call, present, &measurement, err));
}

TEST(a_job_that_keeps_losing_runners_fails_but_a_stopped_runner_does_not_count)
{
    world *w = new_world(arena, err);
    queue(w, err);
    for (int i = 0; i < 5; i++)
        assert_ok(lease_release(&w->call, claim(w, 1, err), "stopped", err));
    for (int lost = 1; lost <= MOST_LEASES_LOST; lost++) {
        claim(w, 1, err);
        assert_int_equal(newest_after(w, LEASE_MS + 1, err).state,
                         lost < MOST_LEASES_LOST ? JOB_QUEUED : JOB_FAILED);
    }
    assert_has(newest_after(w, 0, err).reason, "the runner r stopped answering");
}

TEST(the_servers_own_downtime_costs_no_lease)
{
    world *w = new_world(arena, err);
    queue(w, err);
    claim(w, 1, err);
    w->call.now_ms += 100 * LEASE_MS;
    assert_ok(lease_renew_all(&w->call, err));
    assert_int_equal(newest_after(w, 1, err).state, JOB_RUNNING);
}

TEST(a_job_waits_for_its_own_testbed_but_not_for_ever)
{
    world *w = new_world(arena, err);
    job queued;
    kp_lease lease;
    const char *secret;
    token holder = {.name = "runner", .role = ROLE_RUNNER};
    assert_ok(token_issue(&secret, &holder, &w->call, err));
    assert_ok(job_queue(&queued, &w->call, w->owner.id, (kp_job_spec){.head = "main"}, "big", err));
    assert_string_equal(queued.reason, "no runner is alive for the testbed big");
    assert_int_equal(newest_after(w, 3500000, err).state, JOB_QUEUED);
    assert_int_equal(lease_claim(&lease, &w->call, &holder,
                                 &(kp_runner){.name = "r", .testbed = "small"}, 0, err),
                     KP_NOT_FOUND);
    assert_has(newest_after(w, 200000, err).reason, "no runner came for the testbed big in 60m");
}

TEST(the_wait_for_a_runner_starts_anew_with_the_server_and_with_each_absence)
{
    world *w = new_world(arena, err);
    kp_lease lease;
    const char *secret;
    token holder = {.name = "runner", .role = ROLE_RUNNER};
    assert_ok(token_issue(&secret, &holder, &w->call, err));
    queue(w, err);
    queue(w, err);
    w->call.now_ms += 7200000;
    assert_ok(lease_renew_all(&w->call, err));
    assert_int_equal(newest_after(w, 3500000, err).state, JOB_QUEUED);

    assert_ok(lease_claim(&lease, &w->call, &holder, &(kp_runner){.name = "r", .testbed = "small"},
                          0, err));
    assert_null(newest_after(w, 1, err).reason);
    assert_string_equal(newest_after(w, 3500000, err).reason, "no runner is alive");
    assert_int_equal(newest_after(w, 3500000, err).state, JOB_QUEUED);
    assert_int_equal(newest_after(w, 200000, err).state, JOB_FAILED);
}

TEST(a_repeated_piece_of_log_is_stored_once)
{
    world *w = new_world(arena, err);
    queue(w, err);
    lease_proof proof = claim(w, 1, err);
    assert_ok(lease_append_log(&w->call, proof, 0, kp_str_of("abc"), err));
    assert_ok(lease_append_log(&w->call, proof, 0, kp_str_of("abc"), err));
    assert_ok(lease_append_log(&w->call, proof, 0, (kp_str){"abc\0\xff", 5}, err));
    assert_fails(lease_append_log(&w->call, proof, 9, kp_str_of("gap"), err), KP_INVALID, "only 5");
    for (int64_t offset = 0; offset <= 5; offset++) {
        kp_str log;
        assert_ok(job_log(&log, &w->call, proof.job_id, offset, err));
        assert_int_equal(log.size, 5 - offset);
        assert_memory_equal(log.data, &"abc\0\xff"[offset], log.size);
    }
}

TEST(results_are_stored_whole_and_once_or_not_at_all)
{
    world *w = new_world(arena, err);
    queue(w, err);
    lease_proof proof = claim(w, 1, err);
    kp_measurement measurement = new_measurement();
    kp_result *head = add_benchmark(&measurement, arena, "a", 100, 150);
    *KP_PUSH(arena, &head->figures.samples) = 150.5;

    kp_measurement doubled = measurement;
    add_benchmark(&doubled, arena, "a", LACKS, 1);
    assert_fails(lease_finish(&w->call, proof, &doubled, err), KP_INVALID, "given twice");
    assert_int_equal(newest_after(w, 0, err).state, JOB_RUNNING);

    assert_ok(lease_finish(&w->call, proof, &measurement, err));
    assert_ok(lease_finish(&w->call, proof, &measurement, err));
    assert_string_equal(newest_after(w, 9 * LEASE_MS, err).conclusion, "fail");
    kp_results results;
    assert_ok(results_of_job(&results, &w->call, proof.job_id, KP_HEAD, err));
    assert_int_equal(results.benchmarks.count, 1);
    assert_memory_equal(results.benchmarks.items[0].figures.samples.items,
                        head->figures.samples.items, 2 * sizeof(double));
    kp_report report;
    job instead;
    report_source source = {w->owner.id, .base = "1111", .head = "main"};
    assert_ok(report_view(&report, &instead, &w->call, source, (row_choice){0}, 0, err));
    assert_near(report.impact, 100 / 150.0 - 1, 1e-12);
}

static kp_status read_lease(kp_lease *out, kp_arena *arena, const char *key, kp_error *err)
{
    const char *field = key ? kp_sprintf(arena, ", \"project_key\": \"%s\"", key) : "";
    const char *text =
        kp_sprintf(arena, "{\"token\": \"t\", \"head\": \"main\", \"project\": \"lib\"%s}", field);
    const kp_json *object;
    KP_TRY(kp_json_parse(&object, arena, kp_str_of(text), err));
    return kp_lease_read(out, object, err);
}

TEST(a_leases_project_key_is_a_folders_name_and_by_default_the_projects)
{
    kp_lease lease;
    assert_ok(read_lease(&lease, arena, NULL, err));
    assert_string_equal(lease.project_key, "lib");
    const char *longest = kp_sprintf(arena, "%0100d~12", 0);
    assert_ok(read_lease(&lease, arena, longest, err));
    assert_string_equal(lease.project_key, longest);
    static const char *const refused[] = {"", "..", ".spool", "a/b", "~2", "a~", "a~2/b", "a~b"};
    for (size_t i = 0; i < KP_COUNT(refused); i++)
        assert_fails(read_lease(&lease, arena, refused[i], err), KP_INVALID, "is no project key");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_are_claimed_once_each_oldest_first),
        cmocka_unit_test(pull_requests_go_before_backfill_and_projects_take_turns),
        cmocka_unit_test(a_project_that_holds_many_runners_waits_until_the_others_hold_as_many),
        cmocka_unit_test(
            a_job_goes_only_to_a_runner_with_all_its_projects_labels_and_says_if_there_is_none),
        cmocka_unit_test(late_results_are_taken_while_nobody_else_has_the_job),
        cmocka_unit_test(heartbeats_keep_a_lease_and_silence_loses_it),
        cmocka_unit_test(a_clock_that_steps_back_keeps_no_dead_runners_lease),
        cmocka_unit_test(a_clock_that_steps_forward_costs_no_live_runner_its_lease),
        cmocka_unit_test(a_runner_that_lost_its_lease_cannot_overwrite_its_successor),
        cmocka_unit_test(a_job_that_keeps_losing_runners_fails_but_a_stopped_runner_does_not_count),
        cmocka_unit_test(the_servers_own_downtime_costs_no_lease),
        cmocka_unit_test(a_job_waits_for_its_own_testbed_but_not_for_ever),
        cmocka_unit_test(the_wait_for_a_runner_starts_anew_with_the_server_and_with_each_absence),
        cmocka_unit_test(a_repeated_piece_of_log_is_stored_once),
        cmocka_unit_test(results_are_stored_whole_and_once_or_not_at_all),
        cmocka_unit_test(a_leases_project_key_is_a_folders_name_and_by_default_the_projects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
