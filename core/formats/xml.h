/* XML in, one element at a time. expat parses. */
#pragma once

#include "core/base/str.h"

typedef struct {
    void *context;
    /* `attributes` has names and values in turn, and ends with NULL. */
    kp_status (*open)(void *context, const char *element, const char **attributes);
    /* `text` is the start of what stood since the last tag, with single spaces. */
    kp_status (*close)(void *context, const char *element, const char *text);
} kp_xml_handlers;

/* Reads the element that opens at `*offset`, among other text, and `*offset` moves past it. No
 * declaration before it is read, so a file cannot define an entity or name another file. A message
 * starts with the line, a handler's too. `*out_is_cut` tells a text that ends too soon. */
KP_CHECKED kp_status kp_xml_read(bool *out_is_cut, size_t *offset, kp_str text,
                                 const kp_xml_handlers *handlers, kp_error *err);

/* NULL if absent. */
const char *kp_xml_attribute(const char **attributes, const char *name);
