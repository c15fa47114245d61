/* The kernels in files and folders on disk. */
#pragma once

#include "core/binaries/binary.h"

/* The files in the folder and below it that can hold kernels, by name. It follows no link, and
 * leaves out hidden folders and CMake's own. */
kp_strings kp_kernel_files_in(kp_arena *arena, const char *folder);
bool kp_file_can_hold_kernels(const char *path);

/* Reads the file as kp_binary_read does, and notes its path in each kernel. Beside a cubin of
 * Triton's is the shared memory that its launches ask for, and that is added. Nothing may change
 * the file meanwhile. */
KP_CHECKED kp_status kp_kernel_file_read(kp_binary *out, kp_arena *arena, const char *path,
                                         kp_error *err);
