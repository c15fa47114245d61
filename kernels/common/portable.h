/* What lets one header serve C, C++ and CUDA. */
#ifndef KERNELS_PORTABLE_H
#define KERNELS_PORTABLE_H

/* Marks a function, defined in a header, that both the C code and the kernels call. */
#ifdef __CUDACC__
#define HOST_AND_DEVICE static inline __host__ __device__
#else
#define HOST_AND_DEVICE static inline
#endif

/* Marks a function that is defined in one language and called from another. */
#ifdef __cplusplus
#define C_LINKAGE extern "C"
#else
#define C_LINKAGE
#endif

/* The same type as cudaStream_t, for files that are compiled without the CUDA headers. */
typedef struct CUstream_st *gpu_stream;

HOST_AND_DEVICE int min_int(int a, int b)
{
    return a < b ? a : b;
}

HOST_AND_DEVICE int max_int(int a, int b)
{
    return a > b ? a : b;
}

/* The quotient of a count and a positive size, rounded up. */
HOST_AND_DEVICE int divide_up(int count, int size)
{
    return (count + size - 1) / size;
}

#endif
