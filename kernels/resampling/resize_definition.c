/* What a resize means: its filters, their taps, and the sum that every implementation must match.
 */
#include "resampling/resize.h"

#include <math.h>
#include <stdlib.h>

#define PI 3.14159265358979323846
#define FIXED_ONE ((double)(1 << RESIZE_FRACTION_BITS))

static double sinc(double x)
{
    return x == 0 ? 1 : sin(PI * x) / (PI * x);
}

static double triangle(double x)
{
    return 1 - fabs(x);
}

/* Keys' cubic with a = -1/2. */
static double cubic(double x)
{
    x = fabs(x);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
}

static double lanczos(double x)
{
    return sinc(x) * sinc(x / 3);
}

static double box(double x)
{
    (void)x;
    return 1;
}

/* Pillow's window has single-precision constants, which reach the last bits of a fixed weight. */
static double hamming(double x)
{
    return sinc(x) * (0.54F + 0.46F * cos(PI * x));
}

static const struct {
    double (*curve)(double x); /* Called only for -reach < x <= reach. */
    double reach;
} FILTERS[] = {
    [RESIZE_LINEAR] = {triangle, 1}, [RESIZE_CUBIC] = {cubic, 2},
    [RESIZE_LANCZOS] = {lanczos, 3}, [RESIZE_BOX] = {box, 0.5},
    [RESIZE_HAMMING] = {hamming, 1},
};

static bool fill_axis(resize_taps *axis, int out_size, int in_size, resize_filter filter)
{
    double step = (double)in_size / out_size;
    double stretch = fmax(step, 1);
    double reach = FILTERS[filter].reach;

    for (int index = 0; index < out_size; index++) {
        resize_taps *taps = &axis[index];
        double centre = (index + 0.5) * step;
        taps->first = max_int((int)floor(centre - reach * stretch + 0.5), 0);
        taps->count = min_int((int)floor(centre + reach * stretch + 0.5), in_size) - taps->first;
        if (taps->count > RESIZE_MAX_TAPS)
            return false;

        /* At an edge the filter is cut short and scaled up, so there is no border mode. */
        double curve[RESIZE_MAX_TAPS];
        double area = 0;
        for (int tap = 0; tap < taps->count; tap++) {
            double x = (taps->first + tap - centre + 0.5) * (1 / stretch);
            curve[tap] = x > -reach && x <= reach ? FILTERS[filter].curve(x) : 0;
            area += curve[tap];
        }
        for (int tap = 0; tap < taps->count; tap++) {
            double weight = area == 0 ? 0 : curve[tap] / area;
            taps->weights[tap] = (float)weight;
            taps->fixed_weights[tap] = (int32_t)lround(weight * FIXED_ONE);
        }
    }
    return true;
}

bool resize_plan_init(resize_plan *plan, image out, image in, resize_filter filter)
{
    plan->columns = calloc((size_t)out.width + out.height, sizeof *plan->columns);
    if (!plan->columns)
        return false;
    plan->rows = plan->columns + out.width;
    if (fill_axis(plan->columns, out.width, in.width, filter) &&
        fill_axis(plan->rows, out.height, in.height, filter))
        return true;
    resize_plan_free(plan);
    return false;
}

void resize_plan_free(resize_plan *plan)
{
    free(plan->columns);
    *plan = (resize_plan){0};
}

static double weight_of(const resize_taps *taps, int tap, pixel_type type)
{
    return type == PIXEL_U8 ? taps->fixed_weights[tap] / FIXED_ONE : taps->weights[tap];
}

static double after_pass(double sum, pixel_type type)
{
    if (type == PIXEL_F32)
        return sum;
    return sum < 0 ? 0 : sum > UINT8_MAX ? UINT8_MAX : floor(sum + 0.5);
}

double resize_definition(image in, const resize_plan *plan, int y, int x)
{
    const resize_taps *rows = &plan->rows[y];
    const resize_taps *columns = &plan->columns[x];
    double sum = 0;
    for (int row = 0; row < rows->count; row++) {
        double row_sum = 0;
        for (int column = 0; column < columns->count; column++)
            row_sum += weight_of(columns, column, in.type) *
                       image_pixel(in, rows->first + row, columns->first + column);
        sum += weight_of(rows, row, in.type) * after_pass(row_sum, in.type);
    }
    return after_pass(sum, in.type);
}
