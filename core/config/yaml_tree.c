#include "core/config/yaml_tree.h"

#include <string.h>
#include <yaml.h>

/* Aliases let a few lines stand for a huge or endless tree. */
enum { MAX_NODES = 20000, MAX_DEPTH = 16 };

typedef struct {
    kp_arena *arena;
    yaml_document_t document;
    const char **texts; /* By node, so that aliases share one copy. */
    size_t nodes;
    kp_error *err;
} converter;

static kp_status convert(kp_yaml *out, converter *from, int node_id, int depth);

static const kp_yaml *child_named(const kp_yaml *map, const char *key)
{
    for (size_t i = 0; i < map->children.count; i++)
        if (kp_equal(map->children.items[i].key, key))
            return &map->children.items[i];
    return NULL;
}

static kp_status merge(kp_yaml *map, converter *from, const kp_yaml *source)
{
    if (source->kind != KP_YAML_MAP && source->kind != KP_YAML_LIST)
        return kp_fail(from->err, KP_INVALID, "line %zu: << needs a map", source->line);
    for (size_t i = 0; i < source->children.count; i++) {
        const kp_yaml *child = &source->children.items[i];
        if (source->kind == KP_YAML_LIST)
            KP_TRY(merge(map, from, child));
        else if (!child_named(map, child->key))
            *KP_PUSH(from->arena, &map->children) = *child;
    }
    return KP_OK;
}

static kp_status convert_map(kp_yaml *out, converter *from, const yaml_node_t *node, int depth)
{
    kp_yaml merged = {.kind = KP_YAML_LIST};
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        kp_yaml key, value;
        KP_TRY(convert(&key, from, pair->key, depth + 1));
        KP_TRY(convert(&value, from, pair->value, depth + 1));
        if (key.kind != KP_YAML_SCALAR)
            return kp_fail(from->err, KP_INVALID, "line %zu: a key must be text", key.line);
        if (child_named(out, key.text))
            return kp_fail(from->err, KP_INVALID, "line %zu: \"%s\" is given twice", key.line,
                           key.text);
        value.key = key.text;
        value.line = key.line;
        kp_yaml *parent = strcmp(key.text, "<<") == 0 ? &merged : out;
        *KP_PUSH(from->arena, &parent->children) = value;
    }
    return merge(out, from, &merged);
}

static kp_status convert_scalar(kp_yaml *out, converter *from, const yaml_node_t *node, int node_id)
{
    static const char *const nulls[] = {"", "~", "null", NULL};
    const char *text = (const char *)node->data.scalar.value;
    if (strlen(text) != node->data.scalar.length)
        return kp_fail(from->err, KP_INVALID, "line %zu: the text holds a NUL", out->line);
    if (node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && kp_word_index(text, nulls) >= 0)
        return KP_OK;
    if (!from->texts[node_id])
        from->texts[node_id] = kp_strdup(from->arena, text);
    out->kind = KP_YAML_SCALAR;
    out->text = from->texts[node_id];
    return KP_OK;
}

static kp_status convert(kp_yaml *out, converter *from, int node_id, int depth)
{
    const yaml_node_t *node = yaml_document_get_node(&from->document, node_id);
    *out = (kp_yaml){.kind = KP_YAML_NULL, .line = node ? node->start_mark.line + 1 : 1};
    if (!node)
        return KP_OK;
    if (depth > MAX_DEPTH || ++from->nodes > MAX_NODES)
        return kp_fail(from->err, KP_INVALID, "line %zu: too deeply nested, or too many values",
                       out->line);
    if (node->type == YAML_SCALAR_NODE)
        return convert_scalar(out, from, node, node_id);
    out->kind = node->type == YAML_MAPPING_NODE ? KP_YAML_MAP : KP_YAML_LIST;
    if (out->kind == KP_YAML_MAP)
        return convert_map(out, from, node, depth);
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
        KP_TRY(convert(KP_PUSH(from->arena, &out->children), from, *item, depth + 1));
    return KP_OK;
}

static kp_status load(yaml_document_t *out, yaml_parser_t *parser, kp_str text, kp_error *err)
{
    if (yaml_parser_load(parser, out))
        return KP_OK;
    size_t line = parser->problem_mark.line + 1;
    if (parser->error == YAML_READER_ERROR) /* It has an offset and no mark. */
        for (size_t i = 0; i < parser->problem_offset && i < text.size; i++)
            line += text.data[i] == '\n';
    return kp_fail(err, KP_INVALID, "line %zu: not valid YAML: %s", line,
                   parser->problem ? parser->problem : "out of memory");
}

static kp_status expect_end(yaml_parser_t *parser, kp_str text, kp_error *err)
{
    yaml_document_t next;
    KP_TRY(load(&next, parser, text, err));
    const yaml_node_t *root = yaml_document_get_root_node(&next);
    kp_status status = KP_OK;
    if (root && (root->type != YAML_SCALAR_NODE || root->data.scalar.length))
        status = kp_fail(err, KP_INVALID, "line %zu: a second document would not be read",
                         root->start_mark.line + 1);
    yaml_document_delete(&next);
    return status;
}

kp_status kp_yaml_parse(kp_yaml *out, kp_arena *arena, kp_str text, kp_error *err)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return kp_fail(err, KP_FAILED, "cannot start the YAML parser");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);

    converter from = {.arena = arena, .err = err};
    kp_status status = load(&from.document, &parser, text, err);
    if (status == KP_OK) {
        size_t nodes = (size_t)(from.document.nodes.top - from.document.nodes.start);
        from.texts = KP_NEW(arena, const char *, nodes + 1);
        status = convert(out, &from, 1, 0);
        yaml_document_delete(&from.document);
    }
    if (status == KP_OK)
        status = expect_end(&parser, text, err);
    yaml_parser_delete(&parser);
    return status;
}
