/* One YAML document as a tree that remembers its lines. Aliases and merge keys are resolved. */
#pragma once

#include "core/base/str.h"

typedef enum { KP_YAML_NULL, KP_YAML_SCALAR, KP_YAML_LIST, KP_YAML_MAP } kp_yaml_kind;

typedef struct kp_yaml {
    kp_yaml_kind kind;
    size_t line;
    const char *key;  /* If the parent is a map. */
    const char *text; /* If a scalar. */
    KP_LIST(struct kp_yaml) children;
} kp_yaml;

/* An empty document is KP_YAML_NULL. Errors start with "line N". A repeated key is one. */
KP_CHECKED kp_status kp_yaml_parse(kp_yaml *out, kp_arena *arena, kp_str text, kp_error *err);
