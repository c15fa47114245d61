/*
 * The list of warps, from which the table, the references and the kernels are all made. A row is
 * X(NAME, KIND, fields of its operation...), and needs `KIND_map NAME_solve(warp_input)`.
 */
#ifndef KERNELS_WARPS_WARPS_H
#define KERNELS_WARPS_WARPS_H

#include "warps/affine.h"
#include "warps/nonlinear.h"
#include "warps/upright.h"

/* For a warp that has a NAME_parameters and a NAME_draw. */
#define DRAWN(name) .parameter_bytes = sizeof(name##_parameters), .draw = name##_draw

/* Neighbours differ by up to 1, so a value is as far off as its place: by this share of a side. */
#define WITHIN(share) .tolerance = 1e-6, .tolerance_per_pixel = (share)

#define WARPS(X)                                                                              \
    X(affine, matrix, DRAWN(affine), WITHIN(6e-7))                                            \
    X(center_crop, window, .output_shape = halved_shape)                                      \
    X(crop, window, DRAWN(crop), .output_shape = halved_shape)                                \
    X(fisheye, lens, DRAWN(fisheye), WITHIN(1e-6))                                            \
    X(horizontal_flip, window, .tolerance = 0)                                                \
    X(pad_to, window, .output_shape = doubled_shape)                                          \
    X(perspective, homography, DRAWN(perspective), WITHIN(1e-6))                              \
    X(resize, scaling, .output_shape = halved_shape, WITHIN(3e-7))                            \
    X(resized_crop, scaling, DRAWN(resized_crop), .output_shape = halved_shape, WITHIN(3e-7)) \
    X(rotation, matrix, DRAWN(rotation), WITHIN(6e-7))                                        \
    X(shear, matrix, DRAWN(shear), WITHIN(6e-7))                                              \
    X(thin_plate_spline, spline, DRAWN(thin_plate_spline), WITHIN(3e-6))                      \
    X(translate, scaling, DRAWN(translate), WITHIN(3e-7))                                     \
    X(vertical_flip, window, .tolerance = 0)

/* The kinds of map that cost too much for each thread to solve, and so wait in the workspace. */
enum {
    window_is_stored = 0,
    scaling_is_stored = 0,
    lens_is_stored = 0,
    matrix_is_stored = 1,
    homography_is_stored = 1,
    spline_is_stored = 1,
};

enum { WARP_BLOCK_SIZE = 256 };

#define DECLARE_LAUNCH(name, ...) C_LINKAGE operation_launch name##_launch;
WARPS(DECLARE_LAUNCH)

#endif
