#include "runner/sandbox/child.h"
#include "tests/unit/testing.h"

#include <poll.h>
#include <unistd.h>

enum { PATIENT_MS = 60000 };

static child *start(kp_arena *arena, child_spec spec)
{
    kp_error failure, *err = &failure;
    kp_properties env = child_environment(arena);
    spec.env = &env;
    child *process;
    assert_ok(child_start(&process, arena, &spec, err));
    return process;
}

static kp_status run(kp_arena *arena, const char *command, kp_error *err)
{
    return child_wait(start(arena, (child_spec){.command = command}), PATIENT_MS, err);
}

static const char *output_of(kp_arena *arena, child_spec spec, kp_error *err)
{
    child *process = start(arena, spec);
    assert_ok(child_wait(process, PATIENT_MS, err));
    return kp_str_copy(arena, (kp_str){process->tail, process->tail_bytes});
}

TEST(a_failure_says_how_it_ended_and_what_it_printed)
{
    assert_int_equal(run(arena, "echo out; echo oops >&2; exit 4", err), KP_FAILED);
    assert_string_equal(err->message, "ended with exit status 4\nout\noops");
    assert_fails(run(arena, "kill -SEGV $$", err), KP_FAILED, "was killed by SIGSEGV");
    assert_fails(run(arena, "kill -KILL $$", err), KP_FAILED, "perhaps out of memory");
    assert_fails(run(arena, "exit 134", err), KP_FAILED, "which stands for SIGABRT");
    assert_fails(run(arena, "./no/such/program", err), KP_FAILED, "not found");
}

TEST(the_first_compiler_error_is_found_among_much_output)
{
    const char *command = "seq 100000; echo 'a.c:1: error: first'; seq 100; exit 1";
    assert_fails(run(arena, command, err), KP_FAILED, "status 1\na.c:1: error: first\n1\n");
    assert_fails(run(arena, "seq 100000; exit 1", err), KP_FAILED, "\n99999\n100000");
}

TEST(a_time_out_ends_the_whole_group)
{
    child *process =
        start(arena, (child_spec){.command = "sleep 600 & echo >&3; wait", .with_socket = true});
    kp_buf ready = {.arena = arena};
    assert_ok(child_receive(&ready, process, process->started_ns / 1000000, PATIENT_MS, err));
    /* The socket hangs up once every process that had its other end is gone. */
    int held = dup(process->socket_fd);
    assert_fails(child_wait(process, 10, err), KP_TIMEOUT, "timed out after 0.01s");
    assert_int_equal(poll(&(struct pollfd){.fd = held, .events = POLLIN}, 1, PATIENT_MS), 1);
    close(held);
}

TEST(a_child_gets_neither_our_token_nor_our_files)
{
    setenv("KERNELPACE_TOKEN", "secret", true);
    int open_file = dup2(STDERR_FILENO, 9);
    const char *command = "echo \"[$KERNELPACE_TOKEN]\"; test ! -e /proc/$$/fd/9";
    assert_string_equal(output_of(arena, (child_spec){.command = command}, err), "[]\n");
    close(open_file);
}

TEST(a_pinned_child_has_one_core)
{
    child_spec spec = {.command = "env -u OMP_NUM_THREADS nproc", .core_from_last = 1001};
    assert_string_equal(output_of(arena, spec, err), "1\n");
}

TEST(quoted_text_stays_one_word)
{
    const char *text = "it's $(a) `b` \"c\";\n*";
    const char *command = kp_sprintf(arena, "printf %%s %s", child_quote(arena, text));
    assert_string_equal(output_of(arena, (child_spec){.command = command}, err), text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_says_how_it_ended_and_what_it_printed),
        cmocka_unit_test(the_first_compiler_error_is_found_among_much_output),
        cmocka_unit_test(a_time_out_ends_the_whole_group),
        cmocka_unit_test(a_child_gets_neither_our_token_nor_our_files),
        cmocka_unit_test(a_pinned_child_has_one_core),
        cmocka_unit_test(quoted_text_stays_one_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
