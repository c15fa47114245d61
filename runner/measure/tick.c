#include "runner/measure/tick.h"

#include "core/stats/summary.h"

#include <math.h>
#include <string.h>

/* Where events fall on a coarse grid, some cards still stamp them finely, and so a little off it.
 */
static const double grid_slack_ns = 65, least_share_on_grid = 0.8;

/* Infinite if the times are all one. Those that differ only by rounding count as one. */
static double smallest_step(const kp_numbers *times)
{
    kp_arena scratch = {0};
    double *sorted = KP_NEW(&scratch, double, times->count), step = INFINITY;
    memcpy(sorted, times->items, times->count * sizeof *sorted);
    kp_sort(sorted, times->count);
    for (size_t i = 1; i < times->count; i++)
        if (sorted[i] - sorted[i - 1] > 1e-5 * fabs(sorted[i]))
            step = fmin(step, sorted[i] - sorted[i - 1]);
    kp_arena_free(&scratch);
    return step;
}

static bool are_whole_ticks(const kp_numbers *times, double tick)
{
    for (size_t i = 0; i < times->count; i++) {
        double ticks = times->items[i] / tick;
        if (!(round(ticks) >= 1 && fabs(ticks - round(ticks)) < 0.01))
            return false;
    }
    return true;
}

static double share_on_event_grid(const kp_numbers *times_ns)
{
    size_t on_grid = 0;
    for (size_t i = 0; i < times_ns->count; i++)
        on_grid += fabs(remainder(times_ns->items[i], KP_COARSE_EVENT_TICK_NS)) < grid_slack_ns;
    return (double)on_grid / (double)times_ns->count;
}

bool tick_is_fine(const kp_numbers *times_ns)
{
    enum { LEAST_TIMES = 12 };
    return times_ns->count >= LEAST_TIMES &&
           share_on_event_grid(times_ns) < 1 - least_share_on_grid;
}

double tick_infer_ns(const kp_numbers *base_ns, const kp_numbers *head_ns,
                     bool may_be_coarse_events)
{
    if (base_ns->count == 0 || head_ns->count == 0)
        return 0;
    /* A step within a side is the clock's. One between the sides may be the change itself. */
    double seen = fmin(smallest_step(base_ns), smallest_step(head_ns));
    if (!are_whole_ticks(base_ns, seen) || !are_whole_ticks(head_ns, seen))
        seen = 0;
    bool fits_events =
        may_be_coarse_events &&
        fmin(share_on_event_grid(base_ns), share_on_event_grid(head_ns)) >= least_share_on_grid;
    return fits_events ? fmax(seen, KP_COARSE_EVENT_TICK_NS) : seen;
}
