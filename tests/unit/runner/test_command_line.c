#include "runner/tools/command_line.h"
#include "tests/unit/testing.h"

TEST(flags_go_to_the_last_command_before_any_pipe)
{
    static const char *const cases[][2] = {
        {"./b", "./b @"},
        {"./b -x\n", "./b -x @\n"},
        {"cd build && ./b # all; of them", "cd build && ./b @ # all; of them"},
        {"make || exit 1; ./b 2>&1 | tee log | tail",
         "make || exit 1; ./b 2>&1 @ | tee log | tail"},
        {"./b |\n  cat", "./b @ |\n  cat"},
        {"ls | wc\n./b \\\n  -x", "ls | wc\n./b -x @"},
        {"./b 'a; b' \"c \\\" | d\" e\\;f", "./b 'a; b' \"c \\\" | d\" e\\;f @"},
        {"./b $(ls | (wc; :)) `a; b` c#d", "./b $(ls | (wc; :)) `a; b` c#d @"},
        {"(cd build; ./b)", "(cd build; ./b @)"},
        {"yes | ./b \"$@\" -x; echo done", "yes | ./b @ -x; echo done"},
        {"./b 'unclosed", "./b 'unclosed @"},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        command_line line = command_line_open(arena, cases[i][0]);
        const char *place = strchr(cases[i][1], '@');
        assert_string_equal(
            command_line_close(arena, &line),
            kp_sprintf(arena, "%.*s\"$@\"%s", (int)(place - cases[i][1]), cases[i][1], place + 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_go_to_the_last_command_before_any_pipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
