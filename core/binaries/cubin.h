/* A cubin: the ELF file that holds machine code for one architecture. */
#pragma once

#include "core/binaries/elf_file.h"

/* Adds its kernels to the scan. With a NULL `arch`, the cubin's own header tells. */
KP_CHECKED kp_status kp_cubin_scan(kp_scan *scan, kp_arena *scratch, const kp_elf *cubin,
                                   const char *arch);
