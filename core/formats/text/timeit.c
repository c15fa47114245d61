/* A %timeit result does not say what it timed, so names come from the lines around it. */
#include "core/formats/reader.h"
#include "core/formats/text/formats.h"
#include "core/formats/text/reader.h"
#include "core/model/note.h"

#include <math.h>
#include <string.h>

enum { LONGEST_HEADING = 100 };

typedef struct {
    kp_str code, setup; /* The setup is the line of code above it, if any. */
} statement;

/* Where a result stands. */
typedef struct {
    const char *heading;
    size_t first_statement, statements; /* The last run of statements above it. */
    size_t position;                    /* Among the results since then, under this heading. */
    size_t siblings;                    /* How many those are. */
} place;

typedef struct {
    kp_reader in;
    KP_LIST(statement) statements;
    KP_LIST(place) places; /* One for each result. */
    place next;
    kp_str text;            /* The last other line since a statement or a result. */
    kp_str side;            /* The last of them that reads like "Before:". */
    bool in_cell;           /* The statement of a %%timeit is still to come. */
    size_t unanswered_line; /* Of the last statement, until a result follows. */
} timeit_reader;

static bool is_mark(kp_str line)
{
    return kp_holds(line, "per loop (mean") ||
           (kp_holds(line, " best of ") && kp_holds(line, " per loop"));
}

static kp_str without_prompt(kp_str line)
{
    kp_str rest = line, number;
    if ((kp_take(&rest, "In [") && kp_take_until(&number, &rest, "]:")) || kp_take(&rest, "...:") ||
        kp_take(&rest, ">>>"))
        return kp_trim(rest);
    return line;
}

static kp_str without_options(kp_str code)
{
    for (kp_str rest = code; kp_take(&rest, "-"); code = rest) {
        kp_str option = kp_take_word(&rest);
        if (!option.size || !kp_holds(kp_str_of("nrpvtcqo"), (char[]){option.data[0], 0}))
            break;
        if (option.size == 1 && kp_holds(kp_str_of("nrpv"), (char[]){option.data[0], 0}))
            kp_take_word(&rest);
    }
    return kp_trim(code);
}

/* Takes "1.5 ms" or "1min 30s" off the end. */
static bool take_last_time(kp_figure *out, kp_str *text)
{
    *out = (kp_figure){0, INFINITY};
    for (kp_str rest = *text; rest.size; *text = rest) {
        kp_str part = kp_take_last_word(&rest);
        bool spaced = kp_ns_in_word(part) > 0;
        if (spaced) {
            const char *end = part.data + part.size;
            part.data = kp_take_last_word(&rest).data;
            part.size = (size_t)(end - part.data);
        }
        kp_figure time;
        if ((spaced && isfinite(out->step)) || !kp_take_time(&time, &part) || part.size)
            break;
        *out = (kp_figure){out->value + time.value, fmin(out->step, time.step)};
        if (spaced) {
            *text = rest;
            break;
        }
    }
    return isfinite(out->step);
}

/* Leaves what stands before the figures in `line`. */
static bool take_figures(kp_result *result, kp_str *line)
{
    kp_str tail = *line, unused;
    kp_figure value, deviation = {NAN, 0}, runs = {0};
    if (!kp_take_until(line, &tail, "per loop"))
        return false;
    bool is_mean = !kp_holds(*line, "best of ");
    if (is_mean) {
        if (!kp_take_until(&unused, &tail, " of ") || !kp_take_figure(&runs, &tail) ||
            !kp_holds(tail, "each)") || !take_last_time(&deviation, line))
            return false;
        kp_take_last_word(line); /* "±", "+-", or what a wrong encoding made of it. */
    }
    if (!take_last_time(&value, line))
        return false;
    if (!is_mean)
        line->size = 0;
    /* IPython divides by the count of runs, where an estimate needs one less. */
    kp_set_value(result, value.value, is_mean ? "mean" : "min",
                 deviation.value * sqrt(runs.value / fmax(runs.value - 1, 1)), runs.value);
    kp_allow_for_rounding(result, value.step);
    return true;
}

static void set_heading(timeit_reader *note, kp_str text)
{
    text = kp_strip(text, " \t#*_`:=->|");
    if (text.size == 0 || text.size > LONGEST_HEADING)
        return;
    note->next.heading = kp_reader_copy(&note->in, text);
    note->next.position = 0;
}

static void add_statement(timeit_reader *note, kp_str code)
{
    if (code.size > KP_MOST_NAME_BYTES / 3)
        code.size = 0; /* Too long for a name. */
    if (note->side.size)
        set_heading(note, note->side);
    if (!note->unanswered_line) {
        note->next.first_statement = note->statements.count;
        note->next.statements = note->next.position = 0;
    }
    kp_str setup = note->text.size < KP_MOST_NAME_BYTES / 3 && kp_holds(note->text, "=")
                       ? note->text
                       : (kp_str){0};
    *KP_PUSH(note->in.arena, &note->statements) = (statement){code, setup};
    note->next.statements++;
    note->unanswered_line = note->in.number;
    note->text = note->side = (kp_str){0};
}

static kp_status add_result(timeit_reader *note, const kp_result *result)
{
    bool answers_one = note->unanswered_line && note->next.statements == 1;
    bool inside_cell = note->next.position && note->next.position < note->next.statements;
    if (note->side.size || !(answers_one || inside_cell))
        set_heading(note, note->side.size ? note->side : note->text);
    *KP_PUSH(note->in.arena, &note->places) = note->next;
    note->next.position++;
    note->unanswered_line = 0;
    note->text = note->side = (kp_str){0};
    return kp_reader_keep(&note->in, result);
}

static void read_text(timeit_reader *note, kp_str line)
{
    kp_str code = without_prompt(line), before;
    bool is_code = code.size != line.size || kp_holds(kp_strip(line, "= "), "=") ||
                   kp_holds(line, "import ") || kp_holds(line, "()");
    if (kp_take_until(&before, &code, "%timeit") &&
        (!before.size || kp_is(before, "%") || kp_drop_end(&before, "="))) {
        note->in_cell = kp_is(before, "%");
        if (!note->in_cell)
            add_statement(note, kp_strip(without_options(code), " #"));
        return;
    }
    if (!kp_strip(code, " #*_`=->|").size || kp_starts(line, "```") ||
        kp_starts(line, "The slowest run took") || kp_starts(line, "Compiler time:"))
        return;
    if (note->in_cell)
        add_statement(note, code);
    else if (!is_code && line.size <= LONGEST_HEADING && kp_note_side(line) != KP_SIDES)
        note->side = line;
    else
        note->text = code;
    note->in_cell = false;
}

static kp_status read_line(timeit_reader *note)
{
    kp_str line = note->in.line, rest = line, first = kp_take_word(&rest);
    kp_result result = kp_result_named("");
    kp_figure time;
    if (is_mark(line)) {
        if (!take_figures(&result, &line))
            return kp_refuse_line(&note->in, "a result of %timeit");
        if (kp_holds(line, "%timeit"))
            read_text(note, kp_trim(line));
        else
            set_heading(note, without_prompt(line));
        return add_result(note, &result);
    }
    if (note->unanswered_line &&
        (kp_drop_end(&first, "Error:") || kp_is(first, "KeyboardInterrupt:"))) {
        kp_result_end(&result, KP_RESULT_FAILED, kp_reader_copy(&note->in, line));
        note->text = note->side = (kp_str){0};
        return add_result(note, &result);
    }
    rest = line;
    bool starts_as_result =
        kp_take_time(&time, &rest) && (kp_take(&rest, "±") || kp_take(&rest, "+-"));
    if (starts_as_result || (note->in.unended && kp_take_figure(&time, &line) && line.size <= 5))
        return kp_refuse_line(&note->in, "a result of %timeit");
    read_text(note, note->in.line);
    return kp_check_count(note->statements.count, KP_MOST_ROWS, "statements", note->in.err);
}

/* How often each text was counted. */
static size_t *count_of(kp_map *counts, kp_arena *arena, const char *text)
{
    size_t *count = kp_map_get(counts, text);
    if (!count)
        kp_map_put(counts, arena, text, count = KP_NEW(arena, size_t, 1));
    return count;
}

/* NULL unless there are as many results as statements. */
static const statement *statement_of(const timeit_reader *note, const place *at)
{
    return at->statements == at->siblings
               ? &note->statements.items[at->first_statement + at->position]
               : NULL;
}

typedef enum { ONE_LIST, LISTS, LABELS } layout;

/* Results that only their order names can be paired only between lists of one length. */
static layout layout_of(timeit_reader *note)
{
    kp_map lengths = {0};
    place *places = note->places.items;
    size_t count = note->places.count;
    bool all_named = true, all_sides = true, even = true;
    for (size_t i = count; i-- > 0;) {
        bool is_last = i + 1 == count || places[i + 1].position == 0;
        places[i].siblings = is_last ? places[i].position + 1 : places[i + 1].siblings;
        ++*count_of(&lengths, note->in.arena, places[i].heading);
        all_named = all_named && statement_of(note, &places[i]);
        all_sides = all_sides && kp_note_side(kp_str_of(places[i].heading)) != KP_SIDES;
    }
    for (size_t i = 0; i < count; i++)
        even =
            even && *count_of(&lengths, note->in.arena, places[i].heading) * lengths.count == count;
    if (lengths.count < 2 || !(even || all_named))
        return ONE_LIST;
    return lengths.count == count && !all_sides && !all_named ? LABELS : LISTS;
}

static const char *scoped(kp_arena *arena, const char *list, kp_str name)
{
    return kp_sprintf(arena, "%s\n%.*s", list, (int)name.size, name.size ? name.data : "");
}

static kp_status name_results(timeit_reader *note)
{
    kp_arena *arena = note->in.arena;
    layout shape = layout_of(note);
    kp_map uses = {0}, names = {0}, lengths = {0};
    for (size_t i = 0; i < note->places.count; i++) {
        const place *at = &note->places.items[i];
        if (statement_of(note, at))
            ++*count_of(
                &uses, arena,
                scoped(arena, shape == LISTS ? at->heading : "", statement_of(note, at)->code));
    }
    for (size_t i = 0; i < note->places.count; i++) {
        kp_result *result = &note->in.out->benchmarks.items[i];
        const place *at = &note->places.items[i];
        const statement *timed = statement_of(note, at);
        const char *list = shape == LISTS ? at->heading : "";
        size_t number = ++*count_of(&lengths, arena, list);
        if (shape == LABELS && *at->heading)
            result->id.name = at->heading;
        else if (!timed || !timed->code.size)
            result->id.name = kp_sprintf(arena, "timeit %zu", number);
        else if (timed->setup.size && *count_of(&uses, arena, scoped(arena, list, timed->code)) > 1)
            result->id.name = kp_sprintf(arena, "%s; %s", kp_reader_copy(&note->in, timed->setup),
                                         kp_reader_copy(&note->in, timed->code));
        else
            result->id.name = kp_reader_copy(&note->in, timed->code);
        /* What a statement calls may have been redefined, so a repeat is no sample. */
        KP_TRY(kp_reader_charge(&note->in, strlen(result->id.name)));
        size_t repeat = ++*count_of(&names, arena, scoped(arena, list, kp_str_of(result->id.name)));
        if (repeat > 1)
            result->id.name = kp_sprintf(arena, "%s #%zu", result->id.name, repeat);
        if (shape == LISTS)
            kp_note_add(result, arena, *list ? list : "first list");
    }
    return KP_OK;
}

static kp_status read_timeit(kp_results *out, kp_arena *arena, const kp_source *source,
                             kp_error *err)
{
    timeit_reader note = {.in = kp_reader_of(out, arena, source, err), .next.heading = ""};
    while (kp_reader_next(&note.in))
        KP_TRY(read_line(&note));
    /* A note may end with its script, but a session does not end with a statement. */
    if (note.unanswered_line && note.next.first_statement > 0) {
        note.in.number = note.unanswered_line;
        return kp_refuse(&note.in, "the file is cut short before this statement's result");
    }
    return name_results(&note);
}

static bool detect(const kp_source *source)
{
    return kp_any_line(source, is_mark);
}

const kp_format kp_timeit_format = {"timeit", detect, .read = read_timeit};
