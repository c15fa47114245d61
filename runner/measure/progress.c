#include "runner/measure/progress.h"

#include "core/base/clock.h"
#include "core/report/wording.h"
#include "runner/measure/sparing.h"

#include <math.h>
#include <string.h>

/* A forecast comes after this long at the latest, and once more when all costs are known. */
enum {
    SHOWN_EVERY_MS = 500,
    FIRST_FORECAST_MS = 20000,
    DEAREST_NAMED = 3,
    LONGEST_NAME_BYTES = 90
};
static const double fraction_before_measuring = 0.3;

typedef struct {
    const char *name;
    double pair_ms;
    bool is_start_up; /* Then the name is a suite's. */
} dear_benchmark;

typedef struct {
    size_t benchmarks, settled, untried, slower, faster;
    bool is_whole; /* Every benchmark has had a first run. */
    double needed_ms;
    dear_benchmark dearest[DEAREST_NAMED];
} outlook;

static void note_cost(outlook *ahead, dear_benchmark one)
{
    for (size_t i = 0; i < DEAREST_NAMED; i++) {
        if (one.pair_ms > ahead->dearest[i].pair_ms) {
            dear_benchmark displaced = ahead->dearest[i];
            ahead->dearest[i] = one;
            one = displaced;
        }
    }
}

static void announce(scheduler *s, ledger_entry *entry, const kp_verdict *verdict)
{
    const kp_result *head = &entry->sides[KP_HEAD];
    kp_arena scratch = {0};
    const char *name = kp_printable(&scratch, kp_str_of(head->id.name), false);
    double growth = expm1(verdict ? verdict->estimate : 0);
    if (!verdict)
        observer_note(s->watcher, "failed: %s", name);
    else
        observer_note(s->watcher, "%s: %s, %s after %zu pairs",
                      growth > 0 ? "regression" : "improvement", name,
                      kp_change_text(&scratch, expm1(-verdict->estimate), head->figures.unit),
                      verdict->pairs);
    entry->is_announced = true;
    kp_arena_free(&scratch);
}

/* How many more pairs the benchmark is expected to need. It also counts and logs its verdict. */
static double look_at(outlook *ahead, scheduler *s, ledger_entry *entry)
{
    if (entry->sides[KP_HEAD].status == KP_RESULT_FAILED && !entry->is_announced && !entry->ignored)
        announce(s, entry, NULL);
    if (!entry_is_paired(entry))
        return 0;
    guard_state guard = sparing_guard(s, entry);
    if (guard != GUARD_NONE)
        return guard == GUARD_WANTED;
    kp_verdict verdict = scheduler_judge(s, entry);
    size_t pairs = entry->sides[KP_HEAD].pairs.count;
    if (!entry->settled)
        return (double)((pairs < KP_MIN_FLAGGING_PAIRS ? KP_MIN_FLAGGING_PAIRS
                                                       : kp_paired_next_look(pairs)) -
                        pairs);
    ahead->slower += verdict.finding == KP_WORSE;
    ahead->faster += verdict.finding == KP_BETTER;
    bool has_changed = verdict.finding == KP_WORSE || verdict.finding == KP_BETTER;
    if (has_changed && entry->sides[KP_HEAD].figures.better && !entry->is_announced)
        announce(s, entry, &verdict);
    return 0;
}

/* The untried are taken to be like the others, in cost and in how many pairs they need. */
static void look_at_suite(outlook *ahead, scheduler *s, const suite_ledger *suite)
{
    double tried = 0, untried = 0, work_ms = 0, one_pair_each_ms = 0, most_pairs = 0;
    for (size_t i = 0; i < suite->entries.count; i++) {
        ledger_entry *entry = suite->entries.items[i];
        ahead->benchmarks += !entry->ignored;
        if (entry->untried || entry->ignored) {
            untried += entry->untried;
            continue;
        }
        double pairs = look_at(ahead, s, entry), cost_ms = entry_cost_ms(suite, entry);
        tried++;
        ahead->settled += pairs == 0;
        one_pair_each_ms += cost_ms;
        work_ms += pairs * cost_ms;
        most_pairs = fmax(most_pairs, pairs);
        if (pairs > 0)
            note_cost(ahead, (dear_benchmark){entry->sides[KP_HEAD].id.name, cost_ms, false});
    }
    if (most_pairs > 0)
        note_cost(ahead, (dear_benchmark){suite->name, ledger_start_up_ms(suite), true});
    ahead->untried += (size_t)untried;
    ahead->is_whole &= suite->is_listed && untried == 0;
    ahead->needed_ms += most_pairs * ledger_start_up_ms(suite) + work_ms +
                        untried / fmax(1, tried) * (one_pair_each_ms + work_ms);
}

static outlook look_ahead(scheduler *s)
{
    outlook ahead = {.is_whole = true};
    for (size_t i = 0; i < s->suites.count; i++)
        look_at_suite(&ahead, s, &s->suites.items[i]);
    /* A first run that has not ended says at least how long a pair takes. */
    if (s->first_run_started_ms) {
        double so_far_ms = (double)(kp_monotonic_ms() - s->first_run_started_ms);
        note_cost(&ahead, (dear_benchmark){s->doing, so_far_ms, false});
        ahead.needed_ms += KP_MIN_FLAGGING_PAIRS * so_far_ms;
    }
    return ahead;
}

static const char *forecast_text(kp_arena *arena, const scheduler *s, const outlook *ahead)
{
    double budget_ms = (double)s->selection.policy->budget_ms;
    double total_ms = budget_ms - scheduler_left_ms(s) + ahead->needed_ms;
    /* With a fifth to spare, in a round figure. */
    double unit_ms = total_ms > 120000 ? 60000 : 5000;
    int64_t enough_ms = (int64_t)(ceil(1.2 * fmax(total_ms, budget_ms) / unit_ms) * unit_ms);
    kp_buf text = {.arena = arena};
    kp_buf_printf(&text, "A budget of %s is too small for a verdict on ",
                  kp_duration_text(arena, s->selection.policy->budget_ms));
    if (ahead->is_whole)
        kp_buf_printf(&text, "all %zu benchmarks that lack one",
                      ahead->benchmarks - ahead->settled);
    else
        kp_buf_puts(&text, "every benchmark");
    kp_buf_printf(&text, "; that takes %s %s.", ahead->is_whole ? "about" : "at least",
                  kp_duration_text(arena, enough_ms));
    for (size_t i = 0; i < DEAREST_NAMED && ahead->dearest[i].name; i++)
        kp_buf_printf(&text, "%s %s%s (%.3g s a pair)", i ? "," : " The time goes to",
                      ahead->dearest[i].is_start_up ? "starting " : "",
                      kp_printable(arena, kp_str_of(ahead->dearest[i].name), false),
                      ahead->dearest[i].pair_ms / 1e3);
    kp_buf_printf(&text,
                  "%s Raise `budget` in " KP_CONFIG_FILE
                  ", or leave the dearest out with `ignore` or --filter.",
                  ahead->dearest[0].name ? "." : "");
    return kp_buf_text(&text);
}

static void forecast(scheduler *s, const outlook *ahead)
{
    bool is_due = ahead->is_whole ? !s->has_whole_forecast
                                  : !s->has_early_forecast &&
                                        kp_monotonic_ms() - s->started_ms >= FIRST_FORECAST_MS;
    if (!is_due || ahead->needed_ms <= scheduler_left_ms(s))
        return;
    *(ahead->is_whole ? &s->has_whole_forecast : &s->has_early_forecast) = true;
    kp_arena scratch = {0};
    observer_note(s->watcher, "over budget: %s", forecast_text(&scratch, s, ahead));
    kp_arena_free(&scratch);
}

static void show_phase(const scheduler *s, const outlook *ahead)
{
    kp_arena scratch = {0};
    kp_buf text = {.arena = &scratch};
    double spent_ms = (double)(kp_monotonic_ms() - s->started_ms),
           budget_left_ms = fmax(0, scheduler_left_ms(s));
    double left_ms = ahead->is_whole ? fmin(ahead->needed_ms, budget_left_ms) : budget_left_ms;
    int left_s = (int)ceil(left_ms / 1e3);
    kp_buf_printf(&text, "%zu of %zu settled", ahead->settled, ahead->benchmarks);
    if (ahead->slower + ahead->faster)
        kp_buf_printf(&text, " (%zu slower, %zu faster)", ahead->slower, ahead->faster);
    kp_buf_printf(&text, ", %s %d:%02d left", ahead->is_whole ? "about" : "at most", left_s / 60,
                  left_s % 60);
    /* A long name has its file at the start, and what tells it apart at the end. */
    const char *name = s->doing ? s->doing : "";
    size_t cut = strlen(name) > LONGEST_NAME_BYTES ? strlen(name) - LONGEST_NAME_BYTES : 0;
    double part = spent_ms / fmax(1, spent_ms + left_ms);
    observer_phase(s->watcher, fraction_before_measuring + (1 - fraction_before_measuring) * part,
                   "%s, measuring %s%s", kp_buf_text(&text), cut ? "..." : "",
                   kp_printable(&scratch, kp_str_of(name + cut), false));
    kp_arena_free(&scratch);
}

void progress_show(scheduler *s)
{
    int64_t now_ms = kp_monotonic_ms();
    if (now_ms < s->next_progress_ms)
        return;
    outlook ahead = look_ahead(s);
    if (ahead.slower && scheduler_left_ms(s) > 2 * (double)s->reserve_for_causes_ms) {
        s->deadline_ms -= s->reserve_for_causes_ms;
        s->reserve_for_causes_ms = 0;
    }
    forecast(s, &ahead);
    show_phase(s, &ahead);
    /* With very many benchmarks the look itself takes a while, and must not take a core. */
    s->next_progress_ms = now_ms + SHOWN_EVERY_MS + 50 * (kp_monotonic_ms() - now_ms);
}

void progress_close(scheduler *s)
{
    outlook ahead = look_ahead(s);
    if (!ahead.is_whole || ahead.settled < ahead.benchmarks)
        kp_warn(&s->measurement->warnings, s->arena, "budget_reached", "%s",
                forecast_text(s->arena, s, &ahead));
}
