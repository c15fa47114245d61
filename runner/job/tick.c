#include "runner/job/tick.h"

#include "core/stats/summary.h"

#include <math.h>
#include <string.h>

static const double cuda_event_tick_ns = 500;
/* A tick that was never seen may explain away a step of a tenth of the time, and no more. */
enum { LEAST_ASSUMED_TICKS = 10 };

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

static bool are_whole_ticks(const kp_numbers *times, double tick, double least_ticks)
{
    for (size_t i = 0; i < times->count; i++) {
        double ticks = times->items[i] / tick;
        if (!(round(ticks) >= least_ticks && fabs(ticks - round(ticks)) < 0.01))
            return false;
    }
    return true;
}

double tick_infer_ns(const kp_numbers *base_ns, const kp_numbers *head_ns)
{
    if (base_ns->count == 0 || head_ns->count == 0)
        return 0;
    /* A step within a side is the clock's. One between the sides may be the change itself. */
    double seen = fmin(smallest_step(base_ns), smallest_step(head_ns));
    if (are_whole_ticks(base_ns, seen, 1) && are_whole_ticks(head_ns, seen, 1))
        return seen;
    bool fits_cuda = are_whole_ticks(base_ns, cuda_event_tick_ns, LEAST_ASSUMED_TICKS) &&
                     are_whole_ticks(head_ns, cuda_event_tick_ns, LEAST_ASSUMED_TICKS);
    return fits_cuda ? cuda_event_tick_ns : 0;
}
