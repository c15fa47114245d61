#include "core/base/crypto.h"
#include "core/base/date.h"
#include "core/base/json_read.h"
#include "core/base/map.h"
#include "tests/unit/testing.h"

TEST(only_star_and_question_mark_are_special)
{
    assert_true(kp_glob_match("blur[type=u8*]", "blur[type=u8 size=3]"));
    assert_false(kp_glob_match("blur[tu]", "blurt"));
    assert_false(kp_glob_match("blur", "blur[type=u8]"));
    assert_true(kp_glob_match("?s", "µs"));
    assert_true(kp_glob_match("**", ""));
    assert_false(
        kp_glob_match("*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
}

TEST(durations_need_their_unit)
{
    int64_t ms = 0;
    assert_true(kp_parse_duration(&ms, "1h30m"));
    assert_int_equal(ms, 5400000);
    assert_true(kp_parse_duration(&ms, "1.5 s"));
    assert_int_equal(ms, 1500);
    assert_true(kp_parse_duration(&ms, "250ms"));
    assert_int_equal(ms, 250);
    assert_true(kp_parse_duration(&ms, "730d"));
    assert_int_equal(ms, 63072000000);
    const char *const bad[] = {"", "5", "0s", "-1s", "5min", "s", "1e99h", "1,5s"};
    for (size_t i = 0; i < KP_COUNT(bad); i++)
        assert_false(kp_parse_duration(&ms, bad[i]));
}

TEST(times_with_an_offset_are_the_same_moment)
{
    int64_t utc = 0, local = 0;
    assert_true(kp_parse_time(&utc, "2019-05-15T15:20:33Z"));
    assert_true(kp_parse_time(&local, "2019-05-15T17:20:33.5+02:00"));
    assert_int_equal(utc, 1557933633000);
    assert_int_equal(local, utc);
    assert_string_equal(kp_time_text(arena, utc), "2019-05-15T15:20:33Z");
    assert_false(kp_parse_time(&utc, "2019-05-15"));
}

TEST(utf8_is_only_the_shortest_form_of_a_character)
{
    const char *const good[] = {"a", "\xc2\x80", "\xed\x9f\xbf", "\xf4\x8f\xbf\xbf"};
    for (size_t i = 0; i < KP_COUNT(good); i++)
        assert_int_equal(kp_utf8_size(kp_str_of(good[i])), i + 1);
    const char *const bad[] = {"",
                               "\x80",
                               "\xc0\xaf",
                               "\xe0\x80\xaf",
                               "\xe2\x82",
                               "\xe2\x82z",
                               "\xed\xa0\x80",
                               "\xf0\x8f\xbf\xbf",
                               "\xf4\x90\x80\x80",
                               "\xf8\x88\x80\x80\x80"};
    for (size_t i = 0; i < KP_COUNT(bad); i++)
        assert_int_equal(kp_utf8_size(kp_str_of(bad[i])), 0);
}

TEST(printable_text_cannot_steer_a_terminal)
{
    kp_str text = kp_str_of("\033[31mred\033[0m\r\n\033]0;x\a \xff \xc2\x9b é");
    assert_string_equal(kp_printable(arena, text, true), "red\n\uFFFD]0;x\uFFFD \uFFFD \uFFFD é");
    assert_string_equal(kp_printable(arena, kp_str_of("a\nb"), false), "a b");
}

TEST(a_map_keeps_every_key_as_it_grows)
{
    kp_map map = {0};
    assert_null(kp_map_get(&map, "0"));
    for (int i = 0; i < 1000; i++)
        kp_map_put(&map, arena, kp_sprintf(arena, "%d", i), kp_sprintf(arena, "value %d", i));
    for (int i = 0; i < 1000; i++)
        assert_string_equal(kp_map_get(&map, kp_sprintf(arena, "%d", i)),
                            kp_sprintf(arena, "value %d", i));
    assert_null(kp_map_get(&map, "1000"));
}

TEST(a_seal_opens_only_whole_and_with_its_secret)
{
    kp_str sealed = kp_seal(arena, "secret", "text");
    assert_string_equal(kp_unseal(arena, "secret", sealed), "text");
    assert_null(kp_unseal(arena, "another", sealed));
    for (size_t size = 0; size < sealed.size; size++)
        assert_null(kp_unseal(arena, "secret", (kp_str){sealed.data, size}));
}

TEST(hmac_matches_rfc_4231)
{
    assert_string_equal(kp_hmac_sha256(arena, "Jefe", kp_str_of("what do ya want for nothing?")),
                        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

TEST(every_double_survives_json)
{
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        double value = i ? exp(60 * next_normal(&seed)) : 0x1p53 - 1, back = 0;
        kp_writer writer = kp_writer_new(arena);
        kp_write_number(&writer, NULL, value);
        const kp_json *parsed;
        assert_ok(kp_json_parse(&parsed, arena, kp_buf_str(&writer.text), err));
        assert_true(kp_json_as_number(&back, parsed) && back == value);
    }
}

TEST(decimals_are_read_as_strtod_reads_them)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        const char *text = kp_sprintf(arena, "%.*f", i % 18, exp(10 * next_normal(&seed)));
        const kp_json *parsed;
        double value = 0;
        assert_ok(kp_json_parse(&parsed, arena, kp_str_of(text), err));
        REQUIRE(kp_json_as_number(&value, parsed) && value == strtod(text, NULL), "%s", text);
    }
}

TEST(the_writer_always_gives_valid_json)
{
    kp_writer writer = kp_writer_new(arena);
    kp_write_object(&writer, NULL);
    kp_write_string(&writer, "a\"b", "\\\n\x01\xff\xed\xa0\x80é");
    kp_write_array(&writer, "odd");
    kp_write_number(&writer, NULL, NAN);
    kp_write_number(&writer, NULL, -0.0);
    kp_write_array_end(&writer);
    kp_write_object_end(&writer);
    assert_string_equal(
        kp_buf_text(&writer.text),
        "{\"a\\\"b\":\"\\\\\\n\\u0001\uFFFD\uFFFD\uFFFD\uFFFDé\",\"odd\":[null,0]}");
}

TEST(bad_json_is_refused_with_its_place)
{
    const struct {
        const char *text, *message;
    } cases[] = {
        {"", "there is nothing"},
        {"{\"a\": 1}\n junk", "line 2, column 2: more text follows"},
        {"{\"a\": [1,\n2", "line 2, column 2: the JSON is cut short"},
        {"{\"a\": NaN}", "line 1, column 7: this is not valid JSON"},
        {"\"a\\u0000b\"", "holds a NUL"},
        {"\"\xe9\"", "not UTF-8"},
        {"\"\\", "cut short"},
        {"[tru", "cut short"},
        {"[\"a\nb\"]", "line 1, column 4: a string is cut short"},
        {"[1,]", "column 4: this is not valid JSON"},
        {"[1 2]", "column 4: this is not valid JSON"},
        {"[1.2.3]", "column 2: this is not valid JSON"},
        {"{\"a\" 1}", "column 6: this is not valid JSON"},
        {"{\"a\": 1, }", "column 10: this is not valid JSON"},
        {"[{\"a\": 1\n{\"b\": 2}]\n\n", "line 2, column 1: this is not valid JSON"},
        {"[.5, +1, 1 2]", "column 12: this is not valid JSON"},
        {"[1,\f2]", "column 4: this is not valid JSON"},
        {"[TRUE]", "column 2: this is not valid JSON"},
        {"[\"a\\u00zz\"]", "column 4: this is not valid JSON"},
        {"[\"\\x\"]", "column 3: this is not valid JSON"},
        {"[\"\\ud83d\\u0041\"]", "column 3: this is not valid JSON"},
    };
    const kp_json *parsed;
    for (size_t i = 0; i < KP_COUNT(cases); i++)
        assert_fails(kp_json_parse(&parsed, arena, kp_str_of(cases[i].text), err), KP_INVALID,
                     cases[i].message);
    assert_ok(kp_json_parse(&parsed, arena, kp_str_of("\"a\\\\u0000\""), err));
    assert_ok(kp_json_parse(&parsed, arena,
                            kp_str_of("\"\\u0041\\u00b5\\u20AC\\ud83d\\ude00\\/\\n\""), err));
    assert_string_equal(kp_json_as_string(parsed), "Aµ€😀/\n");
}

TEST(json_that_stops_anywhere_is_called_cut_short)
{
    kp_str whole = kp_str_of("{\"é\\u00e9\": [-1.5e-3, true, NaN, {}],\n \"b\": \"\\\"😀\"}");
    const kp_json *parsed;
    assert_ok(kp_json_parse_within(&parsed, &(size_t){0}, arena, whole, err));
    for (kp_str part = {whole.data, 1}; part.size < whole.size; part.size++)
        assert_fails(kp_json_parse_within(&parsed, &(size_t){0}, arena, part, err), KP_INVALID,
                     "the JSON is cut short");
}

TEST(what_tools_write_for_json_is_read)
{
    const char *text = kp_sprintf(arena,
                                  "log [NaN, -Infinity, inf, -nan, True, +1, .5, 2., 007, %.1f,"
                                  " 1e999, \"NaN\\t\t\", {\"a\": 1, \"a\": 2}] log",
                                  1e100);
    const kp_json *parsed;
    size_t offset = strlen("log ");
    assert_ok(kp_json_parse_within(&parsed, &offset, arena, kp_str_of(text), err));
    assert_string_equal(text + offset, " log");
    assert_string_equal(kp_json_text(arena, parsed),
                        "[null,null,null,null,true,1,0.5,2,7,1e+100,null,\"NaN\\u0009\\u0009\","
                        "{\"a\":1,\"a\":2}]");

    assert_ok(kp_json_parse(&parsed, arena,
                            kp_str_of("\xef\xbb\xbf{\"id\": 9007199254740991, \"id\": 2}"), err));
    kp_fields fields = kp_fields_of(parsed, err);
    assert_int_equal(kp_field_int(&fields, "id", 0), 9007199254740991);
}

TEST(the_limit_on_values_counts_neither_names_nor_commas)
{
    kp_str five = kp_str_of("{\"a\": [], \"b\": {\"c\": \",:\"}, \"d\": null}");
    const kp_json *parsed;
    assert_ok(kp_json_parse_up_to(&parsed, arena, five, 5, err));
    assert_fails(kp_json_parse_up_to(&parsed, arena, five, 4, err), KP_TOO_LARGE, "than 4 values");
}

TEST(json_that_would_exhaust_memory_is_refused)
{
    enum { SIZE = 12000000 };
    char *text = memset(KP_NEW(arena, char, SIZE), '[', SIZE);
    const kp_json *parsed;
    assert_fails(kp_json_parse(&parsed, arena, (kp_str){text, SIZE}, err), KP_INVALID, "nested");
    for (size_t i = 1; i < SIZE; i++)
        text[i] = i % 2 ? '0' : ',';
    assert_fails(kp_json_parse(&parsed, arena, (kp_str){text, SIZE}, err), KP_TOO_LARGE, "values");
}

TEST(fields_are_case_sensitive_and_remember_the_first_error)
{
    const kp_json *parsed;
    assert_ok(kp_json_parse(&parsed, arena, kp_str_of("{\"Name\":\"x\",\"a\":{\"b\":1.5}}"), err));
    kp_fields fields = kp_fields_of(parsed, err);
    assert_null(kp_field_string(&fields, "name", NULL));
    assert_near(kp_field_number(&fields, "a.b", 0), 1.5, 0);
    assert_int_equal(kp_field_int(&fields, "a.b", 7), 7);
    kp_field_required(&fields, "absent");
    assert_fails(fields.status, KP_INVALID, "\"a.b\" must be a whole number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_star_and_question_mark_are_special),
        cmocka_unit_test(durations_need_their_unit),
        cmocka_unit_test(times_with_an_offset_are_the_same_moment),
        cmocka_unit_test(utf8_is_only_the_shortest_form_of_a_character),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(a_map_keeps_every_key_as_it_grows),
        cmocka_unit_test(hmac_matches_rfc_4231),
        cmocka_unit_test(a_seal_opens_only_whole_and_with_its_secret),
        cmocka_unit_test(every_double_survives_json),
        cmocka_unit_test(decimals_are_read_as_strtod_reads_them),
        cmocka_unit_test(the_writer_always_gives_valid_json),
        cmocka_unit_test(bad_json_is_refused_with_its_place),
        cmocka_unit_test(json_that_stops_anywhere_is_called_cut_short),
        cmocka_unit_test(what_tools_write_for_json_is_read),
        cmocka_unit_test(the_limit_on_values_counts_neither_names_nor_commas),
        cmocka_unit_test(json_that_would_exhaust_memory_is_refused),
        cmocka_unit_test(fields_are_case_sensitive_and_remember_the_first_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
