/* What a warp's NAME_solve, which turns one image's parameters into its map, has to work with. */
#ifndef KERNELS_WARPS_SOLVE_H
#define KERNELS_WARPS_SOLVE_H

#include "common/operation.h"
#include "warps/maps.h"

typedef struct {
    tensor out, in;
    const void *parameters; /* Of the whole batch. */
    int index;              /* Of the image. */
} warp_input;

#define WARP_PARAMETERS(name, given) \
    (((const name##_parameters *)(given).parameters)[(given).index])

/*
 * Without `align_corners`, kornia normalises a matrix by the span of a side and samples by its
 * length. That stretches distances from the centre of the input by this factor.
 */
HOST_AND_DEVICE double unaligned_stretch(int side)
{
    return (double)side / side_span(side);
}

/* A GPU's sin keeps a table on the stack, for huge angles; its sinpi does not. */
HOST_AND_DEVICE double sine_of_degrees(double degrees)
{
#ifdef __CUDA_ARCH__
    return sinpi(degrees / 180);
#else
    return sin(degrees / 180 * 3.14159265358979323846);
#endif
}

HOST_AND_DEVICE double cosine_of_degrees(double degrees)
{
    return sine_of_degrees(degrees + 90);
}

/* With every index a constant, a GPU keeps a whole system in registers. */
#ifdef __CUDA_ARCH__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

/* An equation is its coefficients, and then two right-hand sides. */
enum { UNKNOWNS = 8, EQUATION_SIZE = UNKNOWNS + 2 };

/* Gives `pivot` whichever of the two equations has the larger coefficient in `column`. */
HOST_AND_DEVICE void prefer_larger(double *pivot, double *other, int column)
{
    int swap = fabs(other[column]) > fabs(pivot[column]);
    UNROLLED
    for (int i = column; i < EQUATION_SIZE; i++) {
        double kept = swap ? other[i] : pivot[i];
        other[i] = swap ? pivot[i] : other[i];
        pivot[i] = kept;
    }
}

/*
 * Gauss-Jordan elimination, which leaves the solutions in place of the right-hand sides. Those of
 * a singular system are not finite, and such a map gives zeros.
 */
HOST_AND_DEVICE void solve_system(double system[UNKNOWNS][EQUATION_SIZE])
{
    UNROLLED
    for (int column = 0; column < UNKNOWNS; column++) {
        UNROLLED
        for (int row = column + 1; row < UNKNOWNS; row++)
            prefer_larger(system[column], system[row], column);
        double scale = 1 / system[column][column];
        UNROLLED
        for (int i = column + 1; i < EQUATION_SIZE; i++) {
            system[column][i] *= scale;
            UNROLLED
            for (int row = 0; row < UNKNOWNS; row++)
                if (row != column)
                    system[row][i] -= system[row][column] * system[column][i];
        }
    }
}

/* Reads three unknowns of a solved system as the factors of x and y, and the constant. */
HOST_AND_DEVICE linear_form solved_form(double system[UNKNOWNS][EQUATION_SIZE], int first, int side)
{
    linear_form form = {(float)system[first][UNKNOWNS + side],
                        (float)system[first + 1][UNKNOWNS + side],
                        (float)system[first + 2][UNKNOWNS + side]};
    return form;
}

#endif
