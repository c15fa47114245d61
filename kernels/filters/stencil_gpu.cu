/* kornia's filters, as the stencil engine takes them. */
#include "filters/stencil.cuh"

namespace
{

template <border_mode MODE> struct linear_filter {
    static constexpr border_mode BORDER = MODE;
    stencil_window weights;

    __device__ float operator()(const stencil_window &pixels, bool) const
    {
        return weighted_sum(&pixels, &weights);
    }
};

struct box_blur : linear_filter<BORDER_REFLECT101> {
    __device__ box_blur(const void *, int)
    {
        weights = box_weights();
    }
};

struct gaussian_blur : linear_filter<BORDER_REFLECT101> {
    __device__ gaussian_blur(const void *parameters, int index)
    {
        weights =
            gaussian_weights(static_cast<const gaussian_blur_parameters *>(parameters)[index]);
    }
};

struct motion_blur : linear_filter<BORDER_CONSTANT> {
    __device__ motion_blur(const void *parameters, int index)
    {
        weights = motion_weights(static_cast<const motion_blur_parameters *>(parameters)[index]);
    }
};

struct ordered {
    float low, middle, high;
};

__device__ ordered order(float a, float b, float c)
{
    float low = fminf(a, b);
    float high = fmaxf(a, b);
    return {fminf(low, c), fmaxf(low, fminf(high, c)), fmaxf(high, c)};
}

/*
 * With each row in order, the median of all nine is that of the largest low, the middle middle and
 * the smallest high. The compiler orders a row once for all the windows that hold it.
 */
struct median_blur {
    static constexpr border_mode BORDER = BORDER_CONSTANT;

    __device__ median_blur(const void *, int)
    {
    }

    __device__ float operator()(const stencil_window &pixels, bool) const
    {
        auto row = [&](int i) { return order(pixels.at[i][0], pixels.at[i][1], pixels.at[i][2]); };
        ordered a = row(0), b = row(1), c = row(2);
        return order(order(a.low, b.low, c.low).high, order(a.middle, b.middle, c.middle).middle,
                     order(a.high, b.high, c.high).low)
            .middle;
    }
};

struct sharpness {
    /* No output depends on the border, and this one needs no test before a load. */
    static constexpr border_mode BORDER = BORDER_REPLICATE;
    sharpness_parameters given;

    __device__ sharpness(const void *parameters, int index)
        : given(static_cast<const sharpness_parameters *>(parameters)[index])
    {
    }

    __device__ float operator()(const stencil_window &pixels, bool at_edge) const
    {
        float inside = sharpened(&pixels, given);
        return at_edge ? pixels.at[1][1] : inside;
    }
};

} // namespace

void box_blur_gpu(const operation_call *call, gpu_stream stream)
{
    stencil::launch<box_blur>(call, stream);
}

void gaussian_blur_gpu(const operation_call *call, gpu_stream stream)
{
    stencil::launch<gaussian_blur>(call, stream);
}

void median_blur_gpu(const operation_call *call, gpu_stream stream)
{
    stencil::launch<median_blur>(call, stream);
}

void motion_blur_gpu(const operation_call *call, gpu_stream stream)
{
    stencil::launch<motion_blur>(call, stream);
}

void sharpness_gpu(const operation_call *call, gpu_stream stream)
{
    stencil::launch<sharpness>(call, stream);
}
