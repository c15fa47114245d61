/* How every function fails: it returns a status and leaves a message for people in `err`.
 * The failing site writes the message, callers add context, and only the edge prints it. */
#pragma once

typedef enum {
    KP_OK,
    KP_INVALID,      /* Bad usage or input. */
    KP_UNAUTHORIZED, /* No credential, or a wrong one. */
    KP_FORBIDDEN,    /* A good credential that does not allow this. */
    KP_NOT_FOUND,
    KP_CONFLICT, /* At odds with the present state, such as a lost lease. */
    KP_TOO_LARGE,
    KP_UNAVAILABLE, /* May work when tried again. */
    KP_TIMEOUT,
    KP_CANCELLED,
    KP_FAILED, /* Could not do the work. */
} kp_status;

typedef struct {
    char message[2048];
} kp_error;

#define KP_CHECKED __attribute__((warn_unused_result))
#define KP_PRINTF(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))

KP_PRINTF(2) void kp_error_set(kp_error *err, const char *format, ...);
/* Puts "CONTEXT: " before the message. */
KP_PRINTF(2) void kp_error_prefix(kp_error *err, const char *format, ...);
/* Sets the message, followed by ": " and the text of errno. */
KP_PRINTF(2) void kp_error_errno(kp_error *err, const char *format, ...);

/* These are macros so that static analysis sees which status comes back. */
#define kp_fail(err, status, ...) (kp_error_set((err), __VA_ARGS__), (status))
#define kp_fail_errno(err, ...) (kp_error_errno((err), __VA_ARGS__), KP_FAILED)
#define kp_context(err, status, ...) (kp_error_prefix((err), __VA_ARGS__), (status))

/* Returns from the calling function unless `call` gives KP_OK. */
#define KP_TRY(call)                   \
    do {                               \
        kp_status try_status = (call); \
        if (try_status != KP_OK)       \
            return try_status;         \
    } while (0)
