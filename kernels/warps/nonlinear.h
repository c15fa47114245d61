/* The warps whose scale changes across the image: perspective, fisheye and thin-plate spline. */
#ifndef KERNELS_WARPS_NONLINEAR_H
#define KERNELS_WARPS_NONLINEAR_H

#include "warps/solve.h"

/* In pixels. The output shows each start point at its end point. */
typedef struct {
    point start_points[4], end_points[4];
} perspective_parameters;

/* Each corner moves inwards by up to a quarter of the span, so the four stay convex. */
static inline void perspective_draw(void *parameters, draw_stream *stream, tensor in)
{
    perspective_parameters *drawn = (perspective_parameters *)parameters;
    point span = {side_span(in.width), side_span(in.height)};
    for (int i = 0; i < 4; i++) {
        point corner = {i == 1 || i == 2 ? span.x : 0, i >= 2 ? span.y : 0};
        drawn->start_points[i] = corner;
        drawn->end_points[i].x = fabsf(corner.x - draw_uniform(stream, 0, 0.25F) * span.x);
        drawn->end_points[i].y = fabsf(corner.y - draw_uniform(stream, 0, 0.25F) * span.y);
    }
}

/* Each pair of points gives two equations: dividend(end) = start * divisor(end), in x and in y. */
HOST_AND_DEVICE homography_map perspective_solve(warp_input given)
{
    const perspective_parameters *pairs = &WARP_PARAMETERS(perspective, given);
    point centre = image_centre(given.in);
    double system[UNKNOWNS][EQUATION_SIZE] = {{0}};
    UNROLLED
    for (int row = 0; row < UNKNOWNS; row++) {
        point start = pairs->start_points[row / 2], end = pairs->end_points[row / 2];
        double x = (double)end.x - centre.x, y = (double)end.y - centre.y;
        double to = row % 2 ? ((double)start.y - centre.y) * unaligned_stretch(given.in.height)
                            : ((double)start.x - centre.x) * unaligned_stretch(given.in.width);
        system[row][row % 2 * 3] = x;
        system[row][row % 2 * 3 + 1] = y;
        system[row][row % 2 * 3 + 2] = 1;
        system[row][6] = -to * x;
        system[row][7] = -to * y;
        system[row][UNKNOWNS] = to;
    }
    solve_system(system);
    homography_map map = {{solved_form(system, 0, 0), solved_form(system, 3, 0)},
                          {(float)system[6][UNKNOWNS], (float)system[7][UNKNOWNS], 1},
                          centre};
    return map;
}

typedef struct {
    point center; /* On the grid. */
    float gamma;
} fisheye_parameters;

static inline void fisheye_draw(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    fisheye_parameters *drawn = (fisheye_parameters *)parameters;
    drawn->center.x = draw_uniform(stream, -0.3F, 0.3F);
    drawn->center.y = draw_uniform(stream, -0.3F, 0.3F);
    drawn->gamma = draw_uniform(stream, 0.9F, 1);
}

HOST_AND_DEVICE lens_map fisheye_solve(warp_input given)
{
    fisheye_parameters lens = WARP_PARAMETERS(fisheye, given);
    lens_map map = {pixels_to_grid(given.in), image_centre(given.in), lens.center, lens.gamma};
    return map;
}

/* Control points on the grid, before and after they move. */
typedef struct {
    point src[SPLINE_POINTS], dst[SPLINE_POINTS];
} thin_plate_spline_parameters;

static inline void thin_plate_spline_draw(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    const point fixed[SPLINE_POINTS] = {{-1, -1}, {-1, 1}, {1, -1}, {1, 1}, {0, 0}};
    thin_plate_spline_parameters *drawn = (thin_plate_spline_parameters *)parameters;
    for (int i = 0; i < SPLINE_POINTS; i++) {
        drawn->src[i] = fixed[i];
        drawn->dst[i].x = fixed[i].x + draw_uniform(stream, -0.2F, 0.2F);
        drawn->dst[i].y = fixed[i].y + draw_uniform(stream, -0.2F, 0.2F);
    }
}

/*
 * Five equations take each `dst` to its `src`, and three keep the weights free of an affine part.
 * As in kornia, and unlike the textbook's spline, the knots are the `src` points.
 */
HOST_AND_DEVICE spline_map thin_plate_spline_solve(warp_input given)
{
    const thin_plate_spline_parameters *points = &WARP_PARAMETERS(thin_plate_spline, given);
    double system[UNKNOWNS][EQUATION_SIZE] = {{0}};
    UNROLLED
    for (int i = 0; i < SPLINE_POINTS; i++) {
        UNROLLED
        for (int knot = 0; knot < SPLINE_POINTS; knot++)
            system[i][knot] = spline_bump(points->dst[i], points->src[knot]);
        system[i][SPLINE_POINTS] = system[SPLINE_POINTS][i] = points->dst[i].x;
        system[i][SPLINE_POINTS + 1] = system[SPLINE_POINTS + 1][i] = points->dst[i].y;
        system[i][SPLINE_POINTS + 2] = system[SPLINE_POINTS + 2][i] = 1;
        system[i][UNKNOWNS] = points->src[i].x;
        system[i][UNKNOWNS + 1] = points->src[i].y;
    }
    solve_system(system);

    spline_map map;
    map.to_grid = pixels_to_grid(given.in);
    map.to_pixels = grid_to_pixels(given.in);
    map.affine.x = solved_form(system, SPLINE_POINTS, 0);
    map.affine.y = solved_form(system, SPLINE_POINTS, 1);
    UNROLLED
    for (int i = 0; i < SPLINE_POINTS; i++) {
        map.knots[i] = points->src[i];
        map.weights[i] = point_at((float)system[i][UNKNOWNS], (float)system[i][UNKNOWNS + 1]);
    }
    return map;
}

#endif
