/* The warps that turn and shear an image about its centre. Angles are in degrees. */
#ifndef KERNELS_WARPS_AFFINE_H
#define KERNELS_WARPS_AFFINE_H

#include "warps/solve.h"

typedef struct {
    float angle;
    point translation; /* In pixels. */
    point scale;
    point shear;
} affine_parameters;

static inline void affine_draw(void *parameters, draw_stream *stream, tensor in)
{
    affine_parameters *drawn = (affine_parameters *)parameters;
    drawn->angle = draw_uniform(stream, -45, 45);
    drawn->translation.x = draw_uniform(stream, -0.25F, 0.25F) * (float)in.width;
    drawn->translation.y = draw_uniform(stream, -0.25F, 0.25F) * (float)in.height;
    drawn->scale.x = drawn->scale.y = draw_uniform(stream, 0.9F, 1.1F);
    drawn->shear = point_at(draw_uniform(stream, -1.25F, 1.25F), 0);
}

/* The form that is per_x * (x - from.x) + per_y * (y - from.y) + to. */
HOST_AND_DEVICE linear_form form_through(double per_x, double per_y, const double *from, double to)
{
    linear_form form = {(float)per_x, (float)per_y,
                        (float)(to - per_x * from[0] - per_y * from[1])};
    return form;
}

/* The image is sheared, scaled, turned and moved, so its map undoes those from last to first. */
HOST_AND_DEVICE matrix_map undo_affine(affine_parameters by, tensor in, int align_corners)
{
    double sine = sine_of_degrees(by.angle), cosine = cosine_of_degrees(by.angle);
    double xx = cosine / by.scale.x, xy = sine / by.scale.x;
    double yx = -sine / by.scale.y, yy = cosine / by.scale.y;

    double slope_y = sine_of_degrees(by.shear.y) / cosine_of_degrees(by.shear.y);
    yx += slope_y * xx;
    yy += slope_y * xy;
    double slope_x = sine_of_degrees(by.shear.x) / cosine_of_degrees(by.shear.x);
    xx += slope_x * yx;
    xy += slope_x * yy;

    double stretch_x = align_corners ? 1 : unaligned_stretch(in.width);
    double stretch_y = align_corners ? 1 : unaligned_stretch(in.height);
    point centre = image_centre(in);
    double moved[] = {centre.x + by.translation.x * stretch_x,
                      centre.y + by.translation.y * stretch_y};
    matrix_map map = {form_through(xx, xy * stretch_x / stretch_y, moved, centre.x),
                      form_through(yx * stretch_y / stretch_x, yy, moved, centre.y)};
    return map;
}

HOST_AND_DEVICE matrix_map affine_solve(warp_input given)
{
    return undo_affine(WARP_PARAMETERS(affine, given), given.in, 0);
}

typedef struct {
    float degrees; /* Anticlockwise, unlike the angle above. */
} rotation_parameters;

static inline void rotation_draw(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    ((rotation_parameters *)parameters)->degrees = draw_uniform(stream, -45, 45);
}

HOST_AND_DEVICE matrix_map rotation_solve(warp_input given)
{
    affine_parameters by = {-WARP_PARAMETERS(rotation, given).degrees, {0, 0}, {1, 1}, {0, 0}};
    return undo_affine(by, given.in, 1);
}

typedef struct {
    point shear;
} shear_parameters;

static inline void shear_draw(void *parameters, draw_stream *stream, tensor in)
{
    (void)in;
    shear_parameters *drawn = (shear_parameters *)parameters;
    drawn->shear.x = draw_uniform(stream, -5, 2);
    drawn->shear.y = draw_uniform(stream, 5, 10);
}

HOST_AND_DEVICE matrix_map shear_solve(warp_input given)
{
    affine_parameters by = {0, {0, 0}, {1, 1}, WARP_PARAMETERS(shear, given).shear};
    return undo_affine(by, given.in, 0);
}

#endif
