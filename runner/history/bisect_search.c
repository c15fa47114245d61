#include "runner/history/bisect_search.h"

#include <math.h>

const char *const bisect_purpose_names[] = {"ends", "search", "confirm", NULL};
const char *const bisect_side_names[] = {"good", "bad", "between", "unclear", "skipped", NULL};
const char *const bisect_result_names[] = {"found", "range", "no_change", NULL};

/* A commit is at an end's level if it is within this part of the way between the two. */
static const double near = 0.25;
enum { TRIES = 2, STEPS_FOR_EACH_HALVING = 3, SPARE_STEPS = 10 };

typedef struct {
    bool tried;
    bisect_side side;
} mark;

typedef struct {
    bisect_outcome *out;
    kp_arena *arena;
    const bisect_line *line;
    mark *marks;
    double span;      /* The ends' change, as a logarithm. */
    size_t good, bad; /* The change lies between these two. */
} search;

static bisect_side side_of(const search *s, const bisect_step *step)
{
    const bisect_reading *read = &step->reading;
    if (read->skipped)
        return BISECT_SKIPPED;
    if (step->purpose == BISECT_ENDS && read->flagged)
        return BISECT_BAD;
    if (step->purpose == BISECT_ENDS || !(read->firm || read->flagged))
        return BISECT_UNCLEAR;
    double place = log1p(read->change) / s->span;
    double least = log1p(s->span > 0 ? read->low : read->high) / s->span;
    double most = log1p(s->span > 0 ? read->high : read->low) / s->span;
    if (place < near && most < 1 - near)
        return BISECT_GOOD;
    if (place > 1 - near && least > near)
        return BISECT_BAD;
    return least > 0 && most < 1 ? BISECT_BETWEEN : BISECT_UNCLEAR;
}

/* What lies at neither level is measured again, as a disturbance may have passed. */
static kp_status take(bisect_step *step, search *s, kp_error *err)
{
    step->side = BISECT_UNCLEAR;
    for (int i = 0; i < TRIES && (step->side == BISECT_UNCLEAR || step->side == BISECT_BETWEEN);
         i++) {
        KP_TRY(s->line->probe(s->line->context, step, err));
        step->side = side_of(s, step);
        *KP_PUSH(s->arena, &s->out->steps) = *step;
    }
    return KP_OK;
}

static bool is_marked(const search *s, size_t place, bisect_side side)
{
    return s->marks[place].tried && s->marks[place].side == side;
}

/* The middle of the longest untried stretch that could narrow the range, or 0. One that has commits
 * between the levels on both sides of it could not. */
static size_t choose(const search *s)
{
    size_t first_between = s->bad, last_between = s->good;
    for (size_t i = s->good + 1; i < s->bad; i++)
        if (is_marked(s, i, BISECT_BETWEEN)) {
            first_between = i < first_between ? i : first_between;
            last_between = i;
        }
    size_t chosen = 0, longest = 1;
    for (size_t start = s->good, end = start + 1; end <= s->bad; end++) {
        if (!s->marks[end].tried)
            continue;
        if (end - start > longest && (start < first_between || end > last_between)) {
            longest = end - start;
            chosen = start + longest / 2;
        }
        start = end;
    }
    return chosen;
}

/* Every commit is measured against the good end, whose build therefore stays. */
static kp_status narrow(search *s, kp_error *err)
{
    size_t left = STEPS_FOR_EACH_HALVING * (size_t)ceil(log2((double)s->bad)) + SPARE_STEPS;
    for (size_t place = choose(s); place && left; place = choose(s), left--) {
        bisect_step step = {0, place, .purpose = BISECT_SEARCH};
        KP_TRY(take(&step, s, err));
        s->marks[place] = (mark){true, step.side};
        s->good = step.side == BISECT_GOOD ? place : s->good;
        s->bad = step.side == BISECT_BAD ? place : s->bad;
    }
    return KP_OK;
}

static const char *why_not_narrower(const search *s)
{
    static const char *const doubts[] = {
        [BISECT_BETWEEN] = "the change is spread over several commits",
        [BISECT_UNCLEAR] = "some commits were too noisy to place",
        [BISECT_SKIPPED] = "some commits could not be measured",
    };
    for (bisect_side side = BISECT_BETWEEN; side <= BISECT_SKIPPED; side++)
        for (size_t i = s->good + 1; i < s->bad; i++)
            if (is_marked(s, i, side))
                return doubts[side];
    return NULL;
}

/* By that many commits each way, and on past those that are known not to build. */
static void widen(search *s, size_t by)
{
    size_t last = s->line->commits - 1;
    s->good = s->good > by ? s->good - by : 0;
    s->bad = s->bad + by < last ? s->bad + by : last;
    while (is_marked(s, s->good, BISECT_SKIPPED))
        s->good--;
    while (is_marked(s, s->bad, BISECT_SKIPPED))
        s->bad++;
}

/* The range is widened until its own ends, measured against each other, show the change. So one
 * wrong step costs precision, and never names the wrong commit. */
static kp_status confirm(search *s, kp_error *err)
{
    bisect_outcome *out = s->out;
    out->doubt = why_not_narrower(s);
    for (size_t by = 1; s->good > 0 || s->bad + 1 < s->line->commits; widen(s, by), by *= 2) {
        bisect_step step = {s->good, s->bad, .purpose = BISECT_CONFIRM};
        KP_TRY(take(&step, s, err));
        if (step.side == BISECT_BAD) {
            out->proof = step;
            break;
        }
        if (!out->doubt)
            out->doubt = step.side == BISECT_BETWEEN
                             ? "the likeliest commit makes only a part of the change"
                             : "the likeliest commit was not confirmed against its parent";
    }
    out->result = out->doubt ? BISECT_RANGE : BISECT_FOUND;
    return KP_OK;
}

kp_status bisect_search(bisect_outcome *out, kp_arena *arena, const bisect_line *line,
                        kp_error *err)
{
    search s = {out, arena, line, KP_NEW(arena, mark, line->commits), .bad = line->commits - 1};
    *out = (bisect_outcome){BISECT_NO_CHANGE, .proof = {0, s.bad, .purpose = BISECT_ENDS}};
    KP_TRY(take(&out->proof, &s, err));
    if (out->proof.side != BISECT_BAD)
        return KP_OK;
    s.span = log1p(out->proof.reading.change);
    s.marks[0] = (mark){true, BISECT_GOOD};
    s.marks[s.bad] = (mark){true, BISECT_BAD};
    KP_TRY(narrow(&s, err));
    return confirm(&s, err);
}
