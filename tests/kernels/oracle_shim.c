/* The C code behind flat signatures, for test_oracles.py to call through ctypes. */
#include "filters/gaussian.h"
#include "reductions/variance.h"
#include "resampling/resize.h"

#include <stdlib.h>

bool shim_gaussian(image out, image in, double sigma, border_mode border);
bool shim_resize(image out, image in, resize_filter filter);
void shim_variance(float *out, const float *in, int outer, int length, int inner);

bool shim_gaussian(image out, image in, double sigma, border_mode border)
{
    gaussian_filter filter;
    float *scratch = malloc(gaussian_scratch_bytes(in.width));
    bool ok = scratch && gaussian_filter_init(&filter, in.type, sigma, border);
    if (ok)
        gaussian_cpu(out, in, &filter, scratch);
    free(scratch);
    return ok;
}

bool shim_resize(image out, image in, resize_filter filter)
{
    resize_plan plan;
    void *scratch = malloc(resize_scratch_bytes(out, in));
    bool ok = scratch && resize_plan_init(&plan, out, in, filter);
    if (ok) {
        resize_cpu(out, in, &plan, scratch);
        resize_plan_free(&plan);
    }
    free(scratch);
    return ok;
}

void shim_variance(float *out, const float *in, int outer, int length, int inner)
{
    variance_cpu(out, in, (variance_shape){outer, length, inner});
}
