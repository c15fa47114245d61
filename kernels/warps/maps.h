/*
 * A map says where in the input each output pixel lies. Pixels' centres are whole numbers, and the
 * input is zero outside. Each KIND has a type KIND_map and, but for the window, a KIND_source.
 */
#ifndef KERNELS_WARPS_MAPS_H
#define KERNELS_WARPS_MAPS_H

#include <math.h>

#include "common/tensor.h"

/* A GPU's quick forms are off by a few ulps, as a coordinate is anyway. */
#ifdef __CUDA_ARCH__
#define QUICK_LOG2(value) __log2f(value)
#define QUICK_RECIPROCAL(value) __fdividef(1, value)
#else
#define QUICK_LOG2(value) log2f(value)
#define QUICK_RECIPROCAL(value) (1 / (value))
#endif

typedef struct {
    float x, y;
} point;

HOST_AND_DEVICE point point_at(float x, float y)
{
    point made = {x, y};
    return made;
}

HOST_AND_DEVICE float point_squared_distance(point a, point b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/* Whole pixels: output (x, y) is input (left + x * step_x, top + y * step_y). Steps are 1 or -1. */
typedef struct {
    int left, top;
    int step_x, step_y;
} window_map;

HOST_AND_DEVICE window_map window_at(int left, int top, int step_x, int step_y)
{
    window_map made = {left, top, step_x, step_y};
    return made;
}

/* Keeps the axes apart. */
typedef struct {
    point scale, offset;
} scaling_map;

HOST_AND_DEVICE point scaling_source(const scaling_map *map, point at)
{
    return point_at(map->scale.x * at.x + map->offset.x, map->scale.y * at.y + map->offset.y);
}

/* From a side's first pixel to its last, but never zero. */
HOST_AND_DEVICE float side_span(int side)
{
    return (float)max_int(side - 1, 1);
}

HOST_AND_DEVICE point image_centre(tensor view)
{
    return point_at(0.5F * (float)(view.width - 1), 0.5F * (float)(view.height - 1));
}

/* From pixels to kornia's grid, which has -1 and 1 at the centres of the outermost pixels. */
HOST_AND_DEVICE scaling_map pixels_to_grid(tensor view)
{
    scaling_map map = {{2 / side_span(view.width), 2 / side_span(view.height)}, {-1, -1}};
    return map;
}

/* Back again without `align_corners`, which puts -1 and 1 at those pixels' outer edges. */
HOST_AND_DEVICE scaling_map grid_to_pixels(tensor view)
{
    scaling_map map = {{0.5F * (float)view.width, 0.5F * (float)view.height}, image_centre(view)};
    return map;
}

typedef struct {
    float per_x, per_y, constant;
} linear_form;

HOST_AND_DEVICE float linear_at(linear_form form, point at)
{
    return form.per_x * at.x + (form.per_y * at.y + form.constant);
}

typedef struct {
    linear_form x, y;
} matrix_map;

HOST_AND_DEVICE point matrix_source(const matrix_map *map, point at)
{
    return point_at(linear_at(map->x, at), linear_at(map->y, at));
}

/* Works about `centre`, where the divisor is 1, so that little cancels. */
typedef struct {
    matrix_map dividend;
    linear_form divisor;
    point centre;
} homography_map;

HOST_AND_DEVICE point homography_source(const homography_map *map, point at)
{
    point from = point_at(at.x - map->centre.x, at.y - map->centre.y);
    point to = matrix_source(&map->dividend, from);
    float scale = QUICK_RECIPROCAL(linear_at(map->divisor, from));
    return point_at(to.x * scale + map->centre.x, to.y * scale + map->centre.y);
}

/* Pushes a pixel away from `centre`, by its distance on the grid from `focus` to a power. */
typedef struct {
    scaling_map to_grid;
    point centre, focus;
    float power;
} lens_map;

HOST_AND_DEVICE point lens_source(const lens_map *map, point at)
{
    float squared = point_squared_distance(scaling_source(&map->to_grid, at), map->focus);
    /* The addend makes 0 to the power 0 come out as 1. */
    float push = exp2f(0.5F * map->power * QUICK_LOG2(squared + 1e-37F));
    return point_at(at.x + (at.x - map->centre.x) * push, at.y + (at.y - map->centre.y) * push);
}

enum { SPLINE_POINTS = 5 };

/* From the grid to the grid: an affine part, and a weighted bump about each knot. */
typedef struct {
    scaling_map to_grid, to_pixels;
    matrix_map affine;
    point knots[SPLINE_POINTS], weights[SPLINE_POINTS];
} spline_map;

/* A constant factor short of r^2 ln r; the weights make up for it. */
HOST_AND_DEVICE float spline_bump(point at, point knot)
{
    float squared = point_squared_distance(at, knot);
    return squared * QUICK_LOG2(squared + 1e-8F);
}

HOST_AND_DEVICE point spline_source(const spline_map *map, point at)
{
    point from = scaling_source(&map->to_grid, at);
    point to = matrix_source(&map->affine, from);
    for (int i = 0; i < SPLINE_POINTS; i++) {
        float bump = spline_bump(from, map->knots[i]);
        to.x += map->weights[i].x * bump;
        to.y += map->weights[i].y * bump;
    }
    return scaling_source(&map->to_pixels, to);
}

/* Every kind but the window. */
#define SAMPLED_KINDS(X) X(scaling) X(matrix) X(homography) X(lens) X(spline)

#endif
