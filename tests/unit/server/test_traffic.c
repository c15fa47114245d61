/* The bounds on what clients can make the server hold, on a scripted clock. */
#include "core/base/clock.h"
#include "server/http/handlers/handlers.h"
#include "server/http/request.h"
#include "server/http/routes.h"
#include "tests/unit/testing.h"

#include <sys/socket.h>
#include <unistd.h>

static kp_str pattern(kp_arena *arena, size_t size)
{
    char *bytes = KP_NEW(arena, char, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(i % 251);
    return (kp_str){bytes, size};
}

static kp_status fill(transfer_buffer *to, kp_str bytes, kp_error *err)
{
    for (size_t at = 0; at < bytes.size; at += 1000)
        KP_TRY(buffer_append(to, (kp_str){bytes.data + at, 1000}, err));
    kp_str back;
    KP_TRY(buffer_read(&back, to, err));
    assert_true(back.size == bytes.size && memcmp(back.data, bytes.data, bytes.size) == 0);
    return KP_OK;
}

TEST(buffers_fill_the_memory_then_the_disk_and_small_ones_always_fit)
{
    buffer_allowance shared = {"/tmp", .memory_limit_bytes = 150000, .disk_limit_bytes = 150000};
    transfer_buffer all[4] = {{.allowance = &shared},
                              {.allowance = &shared},
                              {.allowance = &shared},
                              {.allowance = &shared}};
    kp_str bytes = pattern(arena, 100000);
    assert_ok(fill(&all[0], bytes, err));
    assert_ok(fill(&all[1], bytes, err));
    assert_true(!all[0].on_disk && all[1].on_disk);
    assert_fails(fill(&all[2], bytes, err), KP_UNAVAILABLE, "try again");
    assert_ok(fill(&all[3], (kp_str){bytes.data, 32000}, err));
    for (size_t i = 0; i < KP_COUNT(all); i++)
        buffer_free(&all[i]);
    assert_int_equal(shared.memory_bytes + shared.disk_bytes, 0);
}

TEST(a_large_buffer_is_never_in_memory)
{
    buffer_allowance shared = {"/no/such/folder", .memory_limit_bytes = SIZE_MAX / 2};
    transfer_buffer large = {.allowance = &shared};
    assert_fails(buffer_append(&large, pattern(arena, BUFFER_MEMORY_BYTES + 1), err), KP_FAILED,
                 "the server's disk");
    buffer_free(&large);
}

typedef struct {
    lanes *turns;
    size_t *entered, place;
    pthread_t thread;
} traveller;

static void *travel(void *object)
{
    traveller *self = object;
    kp_error err;
    if (lane_enter(self->turns, LANE_LARGE, &err) == KP_OK) {
        self->place = ++*self->entered;
        lane_leave(self->turns, LANE_LARGE);
    }
    return NULL;
}

TEST(large_bodies_go_one_at_a_time_in_order_and_hold_up_no_other_lane)
{
    lanes turns = LANES_INITIALIZER;
    size_t count = lane_rules[LANE_LARGE].most_waiting, entered = 0;
    traveller *all = KP_NEW(arena, traveller, count);
    assert_ok(lane_enter(&turns, LANE_LARGE, err));
    for (size_t i = 0; i < count; i++) {
        all[i] = (traveller){&turns, &entered, .place = 0};
        assert_int_equal(pthread_create(&all[i].thread, NULL, travel, &all[i]), 0);
        for (int tries = 0; lane_load_now(&turns, LANE_LARGE).waiting == i; tries++) {
            REQUIRE(tries < 60000, "it did not wait");
            kp_sleep_ms(1);
        }
    }
    assert_fails(lane_enter(&turns, LANE_LARGE, err), KP_UNAVAILABLE, "too many large");
    assert_ok(lane_enter(&turns, LANE_WEBHOOK, err));
    assert_int_equal(entered, 0);
    lane_leave(&turns, LANE_LARGE);
    for (size_t i = 0; i < count; i++) {
        pthread_join(all[i].thread, NULL);
        assert_int_equal(all[i].place, i + 1);
    }
    assert_int_equal(lane_load_now(&turns, LANE_LARGE).inside, 0);
}

TEST(full_lanes_leave_connections_for_the_rest)
{
    size_t held = 0;
    for (size_t i = 0; i < LANE_COUNT; i++)
        held += lane_rules[i].most_inside + lane_rules[i].most_waiting;
    assert_true(held + 100 < PEERS_CROWD);
    http_route hook = {"POST", "/api/v1/hook", ACCESS_ANYONE, .handler = handle_webhook};
    assert_int_equal(lane_of(&hook, LANE_LARGE_BYTES), LANE_WEBHOOK);
    assert_int_equal(lane_of(&hook, LANE_LARGE_BYTES + 1), LANE_LARGE);
}

typedef struct {
    int ends[2];
    peer *watched;
} client;

static client connect_at(peers *all, int64_t now_ms)
{
    client made;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, made.ends), 0);
    made.watched = peer_add(all, made.ends[0], now_ms);
    return made;
}

static bool is_cut(const client *self)
{
    char byte;
    return read(self->ends[1], &byte, 1) == 0;
}

static void hang_up(const client *self)
{
    peer_remove(self->watched);
    close(self->ends[0]);
    close(self->ends[1]);
}

/* The second at which one that sends so much a second is cut; 0 if it lasts 1,000. */
static int64_t cut_after_s(size_t first_bytes, size_t bytes_a_second)
{
    peers all = PEERS_INITIALIZER;
    client sender = connect_at(&all, 0);
    peer_progress(sender.watched, first_bytes, 0);
    int64_t second = 0;
    while (!is_cut(&sender) && ++second < 1000) {
        peer_progress(sender.watched, bytes_a_second, second * 1000);
        peers_sweep(&all, second * 1000);
    }
    hang_up(&sender);
    return second % 1000;
}

TEST(a_body_must_keep_coming)
{
    assert_int_equal(cut_after_s(0, 1), 11);
    assert_int_equal(cut_after_s(0, 4000), 21);
    assert_int_equal(cut_after_s(100 << 20, 1), 11);
    assert_int_equal(cut_after_s(0, 8000), 0);
}

TEST(only_the_clients_turn_has_a_deadline)
{
    peers all = PEERS_INITIALIZER;
    client served = connect_at(&all, 0), reader = connect_at(&all, 0);
    client idle = connect_at(&all, 0), woken = connect_at(&all, 0);
    peer_serve(served.watched);
    peer_await(reader.watched, 160000, true, 0);
    peer_rest(idle.watched, 0);
    peer_rest(woken.watched, 0);
    peer_wake(woken.watched, 5000);
    peers_sweep(&all, 15001);
    assert_true(is_cut(&woken) && !is_cut(&reader));
    peers_sweep(&all, 30001);
    assert_true(is_cut(&reader) && !is_cut(&idle));
    peers_sweep(&all, 60001);
    assert_true(is_cut(&idle) && !is_cut(&served));
    assert_int_equal(peers_count(&all).too_slow, 2);
    hang_up(&served), hang_up(&reader), hang_up(&idle), hang_up(&woken);
}

TEST(a_crowd_displaces_the_stranger_who_has_kept_us_longest)
{
    peers all = PEERS_INITIALIZER;
    client served = connect_at(&all, 0), known = connect_at(&all, 0);
    client oldest = connect_at(&all, 1), next = connect_at(&all, 2);
    peer_serve(served.watched);
    peer_await(known.watched, 0, true, 0);
    peer *others[PEERS_CROWD - 3];
    for (size_t i = 0; i < KP_COUNT(others); i++) {
        assert_false(is_cut(&oldest));
        others[i] = peer_add(&all, -1, 3);
    }
    assert_true(is_cut(&oldest) && !is_cut(&next) && !is_cut(&known) && !is_cut(&served));
    for (size_t i = 0; i < KP_COUNT(others); i++)
        peer_remove(others[i]);
    hang_up(&served), hang_up(&known), hang_up(&oldest), hang_up(&next);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_fill_the_memory_then_the_disk_and_small_ones_always_fit),
        cmocka_unit_test(a_large_buffer_is_never_in_memory),
        cmocka_unit_test(large_bodies_go_one_at_a_time_in_order_and_hold_up_no_other_lane),
        cmocka_unit_test(full_lanes_leave_connections_for_the_rest),
        cmocka_unit_test(a_body_must_keep_coming),
        cmocka_unit_test(only_the_clients_turn_has_a_deadline),
        cmocka_unit_test(a_crowd_displaces_the_stranger_who_has_kept_us_longest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
