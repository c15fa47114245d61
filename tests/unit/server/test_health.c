/* The health check on a real database and a scripted clock. */
#include "server/service/access/access.h"
#include "server/service/health.h"
#include "tests/unit/folders.h"
#include "tests/unit/testing.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LEASE_MS = 1000 };

static service_call started(kp_arena *arena, kp_error *err)
{
    const char *folder = new_folder(arena);
    store *db;
    assert_ok(store_open(&db, arena, kp_sprintf(arena, "%s/test.db", folder), err));
    service_call call = {KP_NEW(arena, service, 1), arena, .now_ms = 1000000};
    service_init(call.service, db, LEASE_MS, 3600000);
    health_note_tick(&call);
    return call;
}

TEST(it_fails_while_the_ticks_are_overdue)
{
    service_call call = started(arena, err);
    call.now_ms += LEASE_MS + HEALTH_GRACE_MS;
    assert_ok(health_check(&call, err));
    call.now_ms++;
    assert_fails(health_check(&call, err), KP_FAILED, "stuck");
    health_note_tick(&call);
    assert_ok(health_check(&call, err));
}

TEST(it_waits_for_no_writer)
{
    service_call call = started(arena, err);
    store_txn *txn;
    assert_ok(service_write(&txn, &call, err));
    alarm(60);
    assert_ok(health_check(&call, err));
    alarm(0);
    assert_ok(store_end(txn, KP_OK, err));
}

TEST(it_fails_while_a_disk_with_room_takes_no_write)
{
    service_call call = started(arena, err);
    assert_ok(health_check(&call, err));
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, usual.rlim_max});
    const char *secret;
    kp_status written = token_issue(&secret, &(token){.name = "t"}, &call, err);
    kp_status health = health_check(&call, err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(written, KP_UNAVAILABLE);
    assert_fails(health, KP_UNAVAILABLE, "the server's disk");
    assert_ok(health_check(&call, err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_fails_while_the_ticks_are_overdue),
        cmocka_unit_test(it_waits_for_no_writer),
        cmocka_unit_test(it_fails_while_a_disk_with_room_takes_no_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
