/* A parsed value. Only json_parse.c and json_read.c look inside. */
#pragma once

#include "core/base/json_read.h"

typedef enum { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } json_type;

struct kp_json {
    const char *name; /* NULL unless it is a member of an object. */
    const kp_json *next;
    union {
        bool truth;
        double number; /* Infinite if it overflows. */
        const char *string;
        const kp_json *first;
    };
    uint32_t count; /* Of an array's or an object's items; else 0. */
    uint8_t type;   /* A json_type. */
    char initial;   /* Of the name, so that a search reads few names. */
};
