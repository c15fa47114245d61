/* A bisection in words and as JSON. */
#include "core/report/wording.h"
#include "runner/history/bisect.h"

enum { MOST_LISTED = 50 };

const char *bisect_summary(kp_arena *arena, const bisection *found)
{
    const bisect_step *proof = &found->outcome.proof;
    const kp_commit *good = &found->line.items[proof->base], *bad = &found->line.items[proof->head];
    const char *change = kp_change_text(arena, proof->reading.change, found->unit);
    if (found->outcome.result == BISECT_NO_CHANGE)
        return kp_sprintf(arena, "%.7s and %.7s do not clearly differ in %s (%s)", good->sha,
                          bad->sha, found->id.name, change);
    if (found->outcome.result == BISECT_FOUND)
        return kp_sprintf(arena, "%s %.7s made %s %s",
                          bad->parents.count > 1 ? "the merge" : "commit", bad->sha, found->id.name,
                          change);
    return kp_sprintf(arena, "%s got %s within the %zu commits %.7s..%.7s; %s", found->id.name,
                      change, proof->head - proof->base, good->sha, bad->sha, found->outcome.doubt);
}

/* The end of the suspects that are listed, which start after the proof's base. */
static size_t last_listed(const bisect_outcome *outcome)
{
    size_t count =
        outcome->result == BISECT_NO_CHANGE ? 0 : outcome->proof.head - outcome->proof.base;
    return outcome->proof.base + (count < MOST_LISTED ? count : MOST_LISTED);
}

static void write_reading(kp_writer *writer, const bisect_reading *reading)
{
    kp_write_number(writer, "change", reading->change);
    kp_write_number(writer, "low", reading->low);
    kp_write_number(writer, "high", reading->high);
}

static void write_step(kp_writer *writer, const bisection *found, const bisect_step *step)
{
    kp_write_object(writer, NULL);
    kp_write_string(writer, "purpose", bisect_purpose_names[step->purpose]);
    kp_write_string(writer, "base", found->line.items[step->base].sha);
    kp_write_string(writer, "commit", found->line.items[step->head].sha);
    kp_write_string(writer, "subject", found->line.items[step->head].subject);
    kp_write_string(writer, "side", bisect_side_names[step->side]);
    write_reading(writer, &step->reading);
    kp_write_int(writer, "pairs", (int64_t)step->reading.pairs);
    kp_write_string(writer, "reason", step->reading.skipped);
    kp_write_object_end(writer);
}

void bisect_write(kp_writer *writer, const bisection *found)
{
    const bisect_outcome *outcome = &found->outcome;
    const char *bad = found->line.items[outcome->proof.head].sha;
    kp_write_object(writer, NULL);
    kp_write_string(writer, "result", bisect_result_names[outcome->result]);
    kp_write_string(writer, "commit", outcome->result == BISECT_FOUND ? bad : NULL);
    write_reading(writer, &outcome->proof.reading);
    kp_write_string(writer, "summary", found->summary);
    kp_id_write(writer, "benchmark", found->id);
    kp_write_string(writer, "unit", found->unit);
    kp_write_string(writer, "good", found->line.items[outcome->proof.base].sha);
    kp_write_string(writer, "bad", bad);
    kp_write_int(writer, "searched", (int64_t)found->line.count - 1);
    kp_write_array(writer, "suspects");
    for (size_t i = outcome->proof.base + 1; i <= last_listed(outcome); i++) {
        kp_write_object(writer, NULL);
        kp_commit_write(writer, &found->line.items[i]);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
    kp_write_array(writer, "steps");
    for (size_t i = 0; i < outcome->steps.count; i++)
        write_step(writer, found, &outcome->steps.items[i]);
    kp_write_array_end(writer);
    kp_write_object_end(writer);
}

kp_str bisect_text(kp_arena *arena, const bisection *found)
{
    const bisect_outcome *outcome = &found->outcome;
    kp_buf text = {.arena = arena};
    kp_buf_puts(&text, "Step     Commit   Against  Side     Change\n");
    for (size_t i = 0; i < outcome->steps.count; i++) {
        const bisect_step *step = &outcome->steps.items[i];
        kp_buf_printf(&text, "%-8s %.7s  %.7s  %-8s %s\n", bisect_purpose_names[step->purpose],
                      found->line.items[step->head].sha, found->line.items[step->base].sha,
                      bisect_side_names[step->side],
                      step->reading.skipped
                          ? step->reading.skipped
                          : kp_change_text(arena, step->reading.change, found->unit));
    }
    kp_buf_printf(&text, "\nResult: %s\n", found->summary);
    for (size_t i = outcome->proof.base + 1; i <= last_listed(outcome); i++)
        kp_buf_printf(&text, "  %s %s\n", found->line.items[i].sha,
                      kp_commit_text(arena, &found->line.items[i]));
    return kp_str_of(kp_printable(arena, kp_buf_str(&text), true));
}
