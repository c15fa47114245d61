/* A cubin: the ELF file that holds machine code for one architecture. */
#pragma once

#include "core/binaries/elf_file.h"

/* Adds its kernels to the scan. With a NULL `arch`, the cubin's own header tells. */
KP_CHECKED kp_status kp_cubin_scan(kp_scan *scan, kp_arena *scratch, const kp_elf *cubin,
                                   const char *arch);

/* In the `other` of a kernel's symbol. */
enum { KP_CUBIN_ENTRY_POINT = 0x10 };

typedef struct {
    unsigned kind;
    kp_str value;
} kp_attribute;

/* Takes the first off what is left of a section .nv.info. False at its end. */
bool kp_attribute_next(kp_attribute *out, kp_str *rest);
