#include "core/formats/catch2.h"

#include "core/formats/plain_text.h"
#include "core/formats/reader.h"
#include "core/formats/text/reader.h"
#include "core/formats/xml.h"

#include <math.h>
#include <string.h>

typedef struct {
    kp_reader in;
    kp_strings path;     /* The open test case, its open sections, and the open benchmark. */
    size_t ended_rows;   /* Those of the cases that have ended. */
    bool in_benchmark;   /* It is the last row. */
    kp_summary summary;  /* That benchmark's. */
    const char *failure; /* The open case's first. */
    const char *check;   /* The open check, if it has failed. */
    bool has_passed, has_crashed;
} catch2_reader;

static kp_result *last_row(const catch2_reader *catch2)
{
    return &catch2->in.out->benchmarks.items[catch2->in.out->benchmarks.count - 1];
}

static double number_of(const char **attributes, const char *name)
{
    const char *text = kp_xml_attribute(attributes, name);
    double number;
    return text && kp_parse_number(&number, text) ? number : NAN;
}

/* Named by the path. It has no value until it is given one. */
static kp_status add_row(catch2_reader *catch2)
{
    kp_buf name = {.arena = catch2->in.arena};
    for (size_t i = 0; i < catch2->path.count; i++)
        kp_buf_printf(&name, "%s%s", i ? "/" : "", catch2->path.items[i]);
    kp_result result = kp_result_named(kp_buf_text(&name));
    result.group = catch2->path.items[0];
    KP_TRY(kp_reader_charge(&catch2->in, name.capacity));
    return kp_reader_keep(&catch2->in, &result);
}

static void note_failure(catch2_reader *catch2, const char *what, const char *text)
{
    kp_arena *arena = catch2->in.arena;
    if (!catch2->failure)
        catch2->failure = kp_printable(
            arena, kp_str_of(kp_sprintf(arena, "%s%s%.400s", what, *text ? ": " : "", text)),
            false);
}

/* A check often follows the timing, or stands in another section, so a failure anywhere in a case
 * fails all of its benchmarks. A case that fails before it reaches any gets a row of its own. */
static kp_status end_case(catch2_reader *catch2)
{
    kp_results *out = catch2->in.out;
    if (!catch2->has_passed) {
        note_failure(catch2, "its test case failed", "");
        catch2->path.count = 1;
        if (out->benchmarks.count == catch2->ended_rows)
            KP_TRY(add_row(catch2));
        for (size_t i = catch2->ended_rows; i < out->benchmarks.count; i++) {
            KP_TRY(kp_reader_charge(&catch2->in, strlen(catch2->failure)));
            if (out->benchmarks.items[i].status == KP_RESULT_OK)
                kp_result_end(&out->benchmarks.items[i], KP_RESULT_FAILED, catch2->failure);
        }
    }
    catch2->ended_rows = out->benchmarks.count;
    catch2->path.count = 0;
    catch2->failure = catch2->check = NULL;
    catch2->has_passed = catch2->in_benchmark = false;
    return KP_OK;
}

static kp_status open_named(catch2_reader *catch2, const char *element, const char **attributes)
{
    if (catch2->in_benchmark || kp_equal(element, "TestCase") != (catch2->path.count == 0))
        return kp_fail(catch2->in.err, KP_INVALID, "<%s> cannot stand here", element);
    const char *name = kp_xml_attribute(attributes, "name");
    *KP_PUSH(catch2->in.arena, &catch2->path) =
        name && *name ? kp_strdup(catch2->in.arena, name) : "(no name)";
    if (!kp_equal(element, "BenchmarkResults"))
        return KP_OK;
    KP_TRY(add_row(catch2));
    catch2->in_benchmark = true;
    catch2->summary = (kp_summary){NAN, NAN, NAN, number_of(attributes, "samples")};
    last_row(catch2)->figures.batch =
        (int64_t)fmin(fmax(number_of(attributes, "iterations"), 0), 1e15);
    return KP_OK;
}

static bool is_named(const char *element)
{
    static const char *const named[] = {"TestCase", "Section", "BenchmarkResults", NULL};
    return kp_word_index(element, named) >= 0;
}

static void read_figure(catch2_reader *catch2, const char *element, const char **attributes)
{
    const char *message = kp_xml_attribute(attributes, "message");
    double value = number_of(attributes, "value");
    if (kp_equal(element, "mean"))
        catch2->summary.mean = value;
    /* It is 0 with --benchmark-no-analysis, which is no evidence of a steady time. */
    if (kp_equal(element, "standardDeviation") && value > 0)
        catch2->summary.deviation = value;
    if (kp_equal(element, "failed"))
        kp_result_end(last_row(catch2), KP_RESULT_FAILED,
                      catch2->failure ? catch2->failure : kp_strdup(catch2->in.arena, message));
}

static kp_status on_open(void *context, const char *element, const char **attributes)
{
    catch2_reader *catch2 = context;
    if (catch2->has_crashed)
        return KP_OK;
    if (is_named(element))
        return open_named(catch2, element, attributes);
    const char *success = kp_xml_attribute(attributes, "success");
    if (kp_equal(element, "OverallResult") && catch2->path.count)
        catch2->has_passed = kp_equal(success, "true");
    else if (kp_equal(element, "Expression") && kp_equal(success, "false") && !catch2->failure)
        catch2->check = "a check failed";
    else if (kp_equal(element, "Catch2TestRun"))
        kp_properties_set(&catch2->in.out->environment, catch2->in.arena, "lib.catch2",
                          kp_xml_attribute(attributes, "catch2-version"));
    else if (catch2->in_benchmark)
        read_figure(catch2, element, attributes);
    return KP_OK;
}

/* Catch2 leaves its elements open when it crashes, so the rest of the file is not looked at. */
static kp_status read_crash(catch2_reader *catch2, const char *signal)
{
    catch2->failure = NULL;
    note_failure(catch2, "its test case crashed", signal);
    catch2->has_passed = false;
    catch2->has_crashed = true;
    return end_case(catch2);
}

static kp_status on_close(void *context, const char *element, const char *text)
{
    catch2_reader *catch2 = context;
    if (catch2->has_crashed || !catch2->path.count)
        return KP_OK;
    if (kp_equal(element, "TestCase"))
        return end_case(catch2);
    if (kp_equal(element, "FatalErrorCondition"))
        return read_crash(catch2, text);
    if (kp_equal(element, "BenchmarkResults")) {
        if (last_row(catch2)->status == KP_RESULT_OK)
            kp_row_set_summary(last_row(catch2), catch2->summary);
        catch2->in_benchmark = false;
    } else if (kp_equal(element, "Exception")) {
        note_failure(catch2, "its test case threw", text);
    } else if (kp_equal(element, "Failure")) {
        note_failure(catch2, "its test case failed", text);
    } else if (catch2->check && kp_equal(element, "Original")) {
        catch2->check = kp_sprintf(catch2->in.arena, "the check %s failed", text);
    } else if (catch2->check && kp_equal(element, "Expanded")) {
        note_failure(catch2, catch2->check, text);
        catch2->check = NULL;
    }
    catch2->path.count -= is_named(element);
    return KP_OK;
}

/* The root element, which follows a tag or starts a line; NULL if there is none. */
static const char *find_root(const char *text)
{
    for (const char *at = text; (at = strstr(at, "<Catch")); at++) {
        const char *rest = kp_after(at, "<Catch2TestRun"), *before = at;
        rest = rest ? rest : at + strlen("<Catch");
        while (before > text && before[-1] == ' ')
            before--;
        if (*rest && strchr(" \n>", *rest) && (before == text || strchr("\n>", before[-1])))
            return at;
    }
    return NULL;
}

static kp_status read_file(kp_results *out, kp_arena *arena, const kp_source *source, kp_error *err)
{
    const char *text = source->text.data, *root = find_root(text);
    if (!root)
        return kp_fail(err, KP_INVALID, "there is no <Catch2TestRun>; run with --reporter xml");
    catch2_reader catch2 = {.in = kp_reader_of(out, arena, source, err)};
    size_t offset = (size_t)(root - text);
    bool is_cut;
    kp_status status = kp_xml_read(&is_cut, &offset, source->text,
                                   &(kp_xml_handlers){&catch2, on_open, on_close}, err);
    if (!catch2.has_crashed && !(is_cut && source->writer_died))
        KP_TRY(status);
    if (status == KP_OK && (root = find_root(text + offset)))
        return kp_fail(err, KP_INVALID,
                       "line %zu: a second result starts here; give each its own file",
                       kp_line_at(source->text, (size_t)(root - text)));
    out->benchmarks.count = catch2.ended_rows;
    kp_rows_name_apart(out, arena, 0); /* GENERATE runs a benchmark again, on other data. */
    return KP_OK;
}

static bool detect(const kp_source *source)
{
    return find_root(source->text.data);
}

const kp_format kp_catch2_format = {"catch2", detect, .read = read_file};
