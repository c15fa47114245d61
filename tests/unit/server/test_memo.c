/* Several threads ask the memo one question at once. */
#include "core/base/clock.h"
#include "server/service/access/projects.h"
#include "server/service/memo.h"
#include "tests/unit/folders.h"
#include "tests/unit/measurements.h"

enum { ASKERS = 4 };

typedef struct {
    service backend;
    int64_t project_id;
    int failures; /* How many of the first computations fail. */
    _Atomic int arrived, computed, answered;
} crowd;

/* It lasts until everybody has had time to ask. */
static kp_status compute(kp_str *out, const service_call *call, void *context, kp_error *err)
{
    (void)call;
    crowd *all = context;
    do
        kp_sleep_ms(20);
    while (all->arrived < ASKERS);
    if (++all->computed <= all->failures)
        return kp_fail(err, KP_FAILED, "no answer");
    *out = (kp_str){"yes", 3};
    return KP_OK;
}

static void *ask(void *context)
{
    crowd *all = context;
    kp_arena arena = {0};
    service_call call = {&all->backend, &arena, .now_ms = 1};
    kp_str answer;
    kp_error err;
    all->arrived++;
    if (memo_answer(&answer, &call, (memo_question){all->project_id, "key", compute, all}, &err) ==
        KP_OK)
        all->answered += kp_equal(kp_str_copy(&arena, answer), "yes");
    kp_arena_free(&arena);
    return NULL;
}

static const crowd *ask_together(kp_arena *arena, int failures, kp_error *err)
{
    store *db;
    assert_ok(store_open(&db, arena, kp_sprintf(arena, "%s/test.db", new_folder(arena)), err));
    crowd *all = KP_NEW(arena, crowd, 1);
    service_init(&all->backend, db, 1000, 3600000);
    all->backend.memo = memo_new(arena);
    project owner = project_defaults("s");
    owner.name = "p";
    assert_ok(project_create(&owner, &(service_call){&all->backend, arena, .now_ms = 1}, err));
    all->project_id = owner.id;
    all->failures = failures;
    pthread_t threads[ASKERS];
    for (size_t i = 0; i < ASKERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask, all), 0);
    for (size_t i = 0; i < ASKERS; i++)
        pthread_join(threads[i], NULL);
    return all;
}

TEST(one_computation_answers_everybody)
{
    const crowd *all = ask_together(arena, 0, err);
    assert_int_equal(all->computed, 1);
    assert_int_equal(all->answered, ASKERS);
}

TEST(a_failure_reaches_only_the_call_that_met_it)
{
    assert_int_equal(ask_together(arena, 1, err)->answered, ASKERS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_computation_answers_everybody),
        cmocka_unit_test(a_failure_reaches_only_the_call_that_met_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
