/* Hashes of the GPU code in a program, cubins and PTX alike. They leave out debug information, and
 * what nvcc varies between two builds of one source. */
#pragma once

#include "core/binaries/elf_file.h"

typedef struct {
    kp_strings kernels; /* Their symbols, normalised. */
    kp_map hashes;
    const char *rest_hash; /* Of what is no one kernel's, such as variables and shared functions. */
    bool kernels_launch_kernels;
} kp_device_code;

KP_CHECKED kp_status kp_device_code_read(kp_device_code *out, kp_scan *scan, const kp_elf *program);
/* Of the kernel's code and attributes, in all its copies. NULL if there is no such kernel. */
const char *kp_device_code_hash(const kp_device_code *code, const char *kernel);
