/* How a benchmark, or the program's start, went. A zeroed outcome is a success. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "api.h"

typedef enum {
    KP__OK,
    KP__SKIPPED,
    KP__FAILED_ERROR,
    KP__FAILED_MEMORY,
    KP__FAILED_CUDA,
    KP__FAILED_BUSY
} kp__status;

typedef struct {
    kp__status status;
    char reason[512];
} kp__outcome;

/* The first cause stands, since later ones mostly follow from it. */
__attribute__((format(printf, 3, 0))) static inline void
kp__end_with_list(kp__outcome *outcome, kp__status status, const char *format, va_list arguments)
{
    if (outcome->status != KP__OK)
        return;
    outcome->status = status;
    int length = vsnprintf(outcome->reason, sizeof outcome->reason, format, arguments);
    if (length >= (int)sizeof outcome->reason) {
        /* Half a UTF-8 character would make the result file invalid. */
        size_t end = sizeof outcome->reason - 1;
        while (end > 0 && (unsigned char)outcome->reason[end - 1] >= 0x80)
            outcome->reason[--end] = '\0';
    }
}

KP__PRINTF(3) /* NOLINTNEXTLINE(cert-dcl50-cpp): this header is also C */
static inline void kp__end_with(kp__outcome *outcome, kp__status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    kp__end_with_list(outcome, status, format, arguments);
    va_end(arguments);
}

static inline bool kp__has_failed(const kp__outcome *outcome)
{
    return outcome->status >= KP__FAILED_ERROR;
}

/* As the result file spells it. */
static inline const char *kp__status_name(const kp__outcome *outcome)
{
    return kp__has_failed(outcome) ? "failed" : outcome->status == KP__OK ? "ok" : "skipped";
}
