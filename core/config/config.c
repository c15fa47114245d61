#include "core/config/config.h"

#include "core/config/yaml_tree.h"
#include "core/model/kernel.h"
#include "core/model/result.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const kp_device_names[] = {"auto", "gpu", "cpu", NULL};

/* Remembers its first error, so that the functions below read like the file. Each of them takes
 * NULL for a key that is absent, and then gives its fallback. */
typedef struct {
    kp_arena *arena;
    kp_error *err;
    kp_status status;
} reader;

KP_PRINTF(3) static void fail(reader *from, const kp_yaml *node, const char *format, ...)
{
    if (from->status != KP_OK)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(from->err->message, sizeof from->err->message, format, args);
    va_end(args);
    from->status = kp_context(from->err, KP_INVALID, "line %zu", node->line);
}

static bool is_kind(reader *from, const kp_yaml *node, kp_yaml_kind kind)
{
    static const char *const kinds[] = {"empty", "one value", "a list", "a map of keys to values"};
    if (node && node->kind != kind)
        fail(from, node, "%s must be %s, but is %s", node->key ? node->key : "this", kinds[kind],
             kinds[node->kind]);
    return node && node->kind == kind;
}

static const kp_yaml *member(const kp_yaml *map, const char *key)
{
    for (size_t i = 0; i < map->children.count; i++) {
        const kp_yaml *child = &map->children.items[i];
        if (kp_equal(child->key, key))
            return child->kind == KP_YAML_NULL ? NULL : child;
    }
    return NULL;
}

static bool is_map_of(reader *from, const kp_yaml *node, const char *const *known)
{
    if (!is_kind(from, node, KP_YAML_MAP))
        return false;
    for (size_t i = 0; i < node->children.count; i++) {
        const kp_yaml *child = &node->children.items[i];
        if (kp_word_index(child->key, known) < 0)
            fail(from, child, "unknown key \"%s\"; the nearest known key is \"%s\"", child->key,
                 kp_word_nearest(child->key, known));
    }
    return true;
}

static const char *read_text(reader *from, const kp_yaml *node, const char *fallback)
{
    if (!node || !is_kind(from, node, KP_YAML_SCALAR))
        return fallback;
    if (!*node->text)
        fail(from, node, "%s is empty", node->key ? node->key : "this");
    return node->text;
}

/* It may be empty, or left out. */
static const char *read_any_text(reader *from, const kp_yaml *node)
{
    return node->kind != KP_YAML_NULL && is_kind(from, node, KP_YAML_SCALAR) ? node->text : "";
}

static int read_choice(reader *from, const kp_yaml *node, const char *const *choices, int fallback)
{
    const char *word = read_text(from, node, NULL);
    int index = fallback;
    kp_error cause;
    if (word &&
        kp_word_choose(&index, node->key ? node->key : "this", word, choices, &cause) != KP_OK)
        fail(from, node, "%s", cause.message);
    return index < 0 ? fallback : index;
}

static bool read_bool(reader *from, const kp_yaml *node, bool fallback)
{
    const char *word = read_text(from, node, NULL);
    if (!word)
        return fallback;
    bool yes = strcasecmp(word, "true") == 0 || strcasecmp(word, "yes") == 0;
    if (!yes && strcasecmp(word, "false") != 0 && strcasecmp(word, "no") != 0)
        fail(from, node, "%s is \"%s\", but must be true or false", node->key, word);
    return yes;
}

static int64_t read_duration(reader *from, const kp_yaml *node, int64_t fallback_ms)
{
    const char *text = read_text(from, node, NULL);
    if (text && !kp_parse_duration(&fallback_ms, text))
        fail(from, node, "%s is \"%s\"; give a duration with its unit, such as 90s, 15m or 1h",
             node->key, text);
    return fallback_ms;
}

static double read_percentage(reader *from, const kp_yaml *node, double fallback)
{
    const char *text = read_text(from, node, NULL);
    if (!node || !text)
        return fallback;
    if (!kp_parse_percentage(&fallback, text))
        fail(from, node, "%s is \"%s\"; give a percentage above zero, such as 2%% or 0.5%%",
             node->key, text);
    return fallback;
}

/* One value stands for a list of one. */
static const kp_yaml *list_items(size_t *count, reader *from, const kp_yaml *node)
{
    *count = node && node->kind == KP_YAML_SCALAR;
    if (!node || *count || !is_kind(from, node, KP_YAML_LIST))
        return node;
    *count = node->children.count;
    return node->children.items;
}

/* Gives the path with no "./" before it and no "/" after it. */
static const char *read_path(reader *from, const kp_yaml *node)
{
    const char *text = read_text(from, node, ""), *start = text;
    while (kp_after(start, "./"))
        start += 2;
    char *path = kp_strdup(from->arena, start);
    for (size_t size = strlen(path); size && path[size - 1] == '/'; size--)
        path[size - 1] = '\0';
    const char *enclosed = kp_sprintf(from->arena, "/%s/", path);
    if (strstr(enclosed, "//") || strstr(enclosed, "/../") || strstr(enclosed, "/./"))
        fail(from, node, "\"%s\" must be a path inside the repository", text);
    return path;
}

static kp_strings read_paths(reader *from, const kp_yaml *node)
{
    kp_strings paths = {0};
    size_t count;
    const kp_yaml *items = list_items(&count, from, node);
    for (size_t i = 0; i < count; i++)
        *KP_PUSH(from->arena, &paths) = read_path(from, &items[i]);
    return paths;
}

static void read_instruments(kp_suite *suite, reader *from, const kp_yaml *node)
{
    size_t count;
    unsigned seen = 0;
    const kp_yaml *items = list_items(&count, from, node);
    for (size_t i = 0; i < count; i++) {
        int index = read_choice(from, &items[i], kp_instrument_names, 0);
        kp_strings *list =
            kp_instruments[index].rule == KP_RULE_EXACT ? &suite->counters : &suite->timers;
        if (!(seen & 1U << index))
            *KP_PUSH(from->arena, list) = kp_instruments[index].name;
        seen |= 1U << index;
    }
}

static kp_strings read_texts(reader *from, const kp_yaml *node)
{
    kp_strings texts = {0};
    size_t count;
    const kp_yaml *items = list_items(&count, from, node);
    for (size_t i = 0; i < count; i++)
        *KP_PUSH(from->arena, &texts) = read_text(from, &items[i], "");
    return texts;
}

static kp_strings read_forbidden(reader *from, const kp_yaml *node)
{
    kp_strings names = {0};
    size_t count;
    const kp_yaml *items = list_items(&count, from, node);
    for (size_t i = 0; i < count; i++)
        *KP_PUSH(from->arena, &names) =
            kp_forbiddable_names[read_choice(from, &items[i], kp_forbiddable_names, 0)];
    return names;
}

static const kp_columns *read_columns(reader *from, const kp_yaml *node)
{
    static const char *const keys[] = {"name",   "value", "unit", "unit_column",
                                       "better", "where", NULL};
    if (!is_map_of(from, node, keys))
        return NULL;
    kp_columns *columns = KP_NEW(from->arena, kp_columns, 1);
    columns->names = read_texts(from, member(node, "name"));
    columns->values = read_texts(from, member(node, "value"));
    columns->unit = read_text(from, member(node, "unit"), NULL);
    columns->unit_column = read_text(from, member(node, "unit_column"), NULL);
    columns->better =
        kp_direction_at(read_choice(from, member(node, "better"), kp_direction_words, -1));
    const kp_yaml *where = member(node, "where");
    for (size_t i = 0; is_kind(from, where, KP_YAML_MAP) && i < where->children.count; i++) {
        const kp_yaml *child = &where->children.items[i];
        *KP_PUSH(from->arena, &columns->where) =
            (kp_property){child->key, read_any_text(from, child)};
    }
    if (!columns->names.count)
        fail(from, node, "columns needs \"name\", the columns that name a row");
    if (columns->unit && columns->unit_column)
        fail(from, node, "give \"unit\" or \"unit_column\", but not both");
    return columns;
}

static kp_suite read_suite(reader *from, const kp_yaml *node)
{
    static const char *const keys[] = {"name",        "run",     "each",    "tool", "device",
                                       "instruments", "inspect", "timeout", "pin",  "paths",
                                       "columns",     "fail_on", NULL};
    kp_suite suite = {.line = node->line};
    if (!is_map_of(from, node, keys))
        return suite;
    const kp_yaml *each = member(node, "each"), *tool = member(node, "tool");
    suite.name = read_text(from, member(node, "name"), NULL);
    suite.run = read_text(from, member(node, "run"), NULL);
    suite.each = each ? read_path(from, each) : NULL;
    suite.tool = read_text(from, tool, "kernelpace");
    suite.tool_line = tool ? tool->line : node->line;
    suite.device = read_choice(from, member(node, "device"), kp_device_names, KP_DEVICE_AUTO);
    read_instruments(&suite, from, member(node, "instruments"));
    suite.inspect = read_paths(from, member(node, "inspect"));
    suite.fail_on = read_forbidden(from, member(node, "fail_on"));
    suite.paths = read_paths(from, member(node, "paths"));
    suite.timeout_ms = read_duration(from, member(node, "timeout"), 5 * 60000);
    suite.pin = read_bool(from, member(node, "pin"), true);
    suite.columns = read_columns(from, member(node, "columns"));

    if (suite.columns && !kp_equal(suite.tool, "command"))
        fail(from, node, "\"columns\" needs tool: command");
    bool says_how_to_run = suite.run || each || tool || member(node, "instruments");
    if (suite.inspect.count && !says_how_to_run)
        suite.name = suite.name ? suite.name : suite.inspect.items[0];
    else if (suite.each ? suite.name || suite.run : !suite.name || !suite.run)
        fail(from, node,
             "a suite needs \"name\" and \"run\", or else \"each\", or only \"inspect\"");
    if (suite.device == KP_DEVICE_CPU && suite.timers.count == 1 &&
        kp_equal(suite.timers.items[0], KP_GPU_TIME))
        fail(from, node, "gpu_time cannot be measured with device: cpu");
    return suite;
}

static kp_suites read_suites(reader *from, const kp_yaml *node)
{
    kp_suites suites = {0};
    if (!is_kind(from, node, KP_YAML_LIST))
        return suites;
    for (size_t i = 0; i < node->children.count; i++) {
        kp_suite suite = read_suite(from, &node->children.items[i]);
        for (size_t j = 0; suite.name && j < suites.count; j++)
            if (kp_equal(suite.name, suites.items[j].name))
                fail(from, &node->children.items[i], "the suite on line %zu is also named \"%s\"",
                     suites.items[j].line, suite.name);
        *KP_PUSH(from->arena, &suites) = suite;
    }
    return suites;
}

static kp_properties read_env(reader *from, const kp_yaml *node)
{
    kp_properties env = {0};
    if (!is_kind(from, node, KP_YAML_MAP))
        return env;
    for (size_t i = 0; i < node->children.count; i++) {
        const kp_yaml *child = &node->children.items[i];
        if (!*child->key || strchr(child->key, '='))
            fail(from, child, "\"%s\" cannot name a variable", child->key);
        *KP_PUSH(from->arena, &env) = (kp_property){child->key, read_any_text(from, child)};
    }
    return env;
}

static kp_pinned_repository read_pinned_repository(reader *from, const kp_yaml *node)
{
    enum { COMMIT_DIGITS = 40 };
    static const char *const keys[] = {"url", "commit", "path", NULL};
    if (!is_map_of(from, node, keys))
        return (kp_pinned_repository){0};
    const kp_yaml *path = member(node, "path");
    kp_pinned_repository pinned = {read_text(from, member(node, "url"), NULL),
                                   read_text(from, member(node, "commit"), NULL),
                                   path ? read_path(from, path) : NULL};
    if (!pinned.url || !pinned.commit || !pinned.path)
        fail(from, node, "a repository needs \"url\", \"commit\" and \"path\"");
    else if (strlen(pinned.commit) != COMMIT_DIGITS ||
             strspn(pinned.commit, "0123456789abcdef") != COMMIT_DIGITS)
        fail(from, node,
             "commit is \"%s\"; give all 40 digits of one, since a branch or tag can move",
             pinned.commit);
    return pinned;
}

static void read_launches(kp_launch_list *launches, reader *from, const kp_yaml *rule)
{
    const kp_yaml *kernels = member(rule, "kernels"), *block = member(rule, "block_size");
    kp_launch launch = {.benchmarks = rule->key};
    const char *size = read_text(from, block, NULL);
    if (size && (!kp_parse_int(&launch.block_size, size) || launch.block_size < 1 ||
                 launch.block_size > KP_MOST_BLOCK_THREADS))
        fail(from, block, "block_size is \"%s\"; give a number of threads from 1 to %d", size,
             KP_MOST_BLOCK_THREADS);
    if (block && !kernels)
        fail(from, block, "block_size needs \"kernels\" beside it");
    size_t count;
    const kp_yaml *items = list_items(&count, from, kernels);
    for (size_t i = 0; i < count; i++) {
        launch.kernels = read_text(from, &items[i], "");
        *KP_PUSH(from->arena, launches) = launch;
    }
}

static void read_rule(kp_policy *policy, reader *from, const kp_yaml *node)
{
    kp_direction better =
        kp_direction_at(read_choice(from, member(node, "better"), kp_direction_words, -1));
    if (better)
        *KP_PUSH(from->arena, &policy->directions) = (kp_direction_rule){node->key, better};
    const kp_yaml *threshold = member(node, "threshold"), *ignore = member(node, "ignore");
    const kp_yaml *unpaired_threshold = member(node, "unpaired_threshold");
    /* One that only describes its benchmarks must not hide a later one's threshold. */
    if (node->children.count && !threshold && !unpaired_threshold && !ignore)
        return;
    kp_benchmark_rule rule = {.pattern = node->key};
    rule.threshold = read_percentage(from, threshold, 0);
    rule.unpaired_threshold = read_percentage(from, unpaired_threshold, 0);
    rule.ignore = read_bool(from, ignore, false);
    *KP_PUSH(from->arena, &policy->rules) = rule;
}

static void read_policy(kp_policy *policy, reader *from, const kp_yaml *root)
{
    policy->threshold = read_percentage(from, member(root, "threshold"), policy->threshold);
    policy->unpaired_threshold =
        read_percentage(from, member(root, "unpaired_threshold"), policy->unpaired_threshold);
    policy->budget_ms = read_duration(from, member(root, "budget"), policy->budget_ms);
    policy->overlay = read_paths(from, member(root, "overlay"));
    policy->ignore_paths = read_paths(from, member(root, "ignore_paths"));
    const kp_yaml *rules = member(root, "benchmarks");
    for (size_t i = 0; is_kind(from, rules, KP_YAML_MAP) && i < rules->children.count; i++)
        if (is_kind(from, &rules->children.items[i], KP_YAML_MAP))
            read_rule(policy, from, &rules->children.items[i]);
}

static void read_config(kp_config *config, reader *from, const kp_yaml *root)
{
    static const char *const keys[] = {"build",
                                       "build_timeout",
                                       "env",
                                       "overlay",
                                       "threshold",
                                       "unpaired_threshold",
                                       "budget",
                                       "suites",
                                       "benchmarks",
                                       "ignore_paths",
                                       "benchmark_repositories",
                                       NULL};
    static const char *const rule_keys[] = {"threshold", "unpaired_threshold", "ignore", "better",
                                            "kernels",   "block_size",         NULL};
    if (!is_map_of(from, root, keys))
        return;
    config->build = read_text(from, member(root, "build"), NULL);
    config->build_timeout_ms =
        read_duration(from, member(root, "build_timeout"), config->build_timeout_ms);
    config->env = read_env(from, member(root, "env"));
    config->suites = read_suites(from, member(root, "suites"));
    const kp_yaml *pinned = member(root, "benchmark_repositories");
    for (size_t i = 0; is_kind(from, pinned, KP_YAML_LIST) && i < pinned->children.count; i++)
        *KP_PUSH(from->arena, &config->benchmark_repositories) =
            read_pinned_repository(from, &pinned->children.items[i]);
    const kp_yaml *rules = member(root, "benchmarks");
    for (size_t i = 0; is_kind(from, rules, KP_YAML_MAP) && i < rules->children.count; i++)
        if (is_map_of(from, &rules->children.items[i], rule_keys))
            read_launches(&config->launches, from, &rules->children.items[i]);
    read_policy(&config->policy, from, root);
}

static kp_status parse_yaml(kp_yaml *out, kp_arena *arena, kp_str text, kp_error *err)
{
    if (text.size > KP_CONFIG_LIMIT_BYTES)
        return kp_fail(err, KP_INVALID, KP_CONFIG_FILE " is larger than %d bytes",
                       KP_CONFIG_LIMIT_BYTES);
    /* The text travels in JSON and is judged by again, so it must be UTF-8. */
    if (memchr(text.data, '\0', text.size))
        return kp_fail(err, KP_INVALID, KP_CONFIG_FILE " is not UTF-8; save it as UTF-8");
    kp_status status = kp_yaml_parse(out, arena, text, err);
    return status == KP_OK ? KP_OK : kp_context(err, status, KP_CONFIG_FILE);
}

static kp_status finish(const reader *from)
{
    return from->status == KP_OK ? KP_OK : kp_context(from->err, from->status, KP_CONFIG_FILE);
}

kp_status kp_config_parse(kp_config *out, kp_arena *arena, kp_str text, kp_error *err)
{
    *out = (kp_config){.build_timeout_ms = 60 * 60000, .policy = kp_policy_default()};
    kp_yaml root;
    KP_TRY(parse_yaml(&root, arena, text, err));
    reader from = {.arena = arena, .err = err};
    if (root.kind != KP_YAML_NULL)
        read_config(out, &from, &root);
    return finish(&from);
}

kp_status kp_policy_read(kp_policy *out, kp_arena *arena, kp_str text, kp_error *err)
{
    *out = kp_policy_default();
    kp_yaml root;
    KP_TRY(parse_yaml(&root, arena, text, err));
    reader from = {.arena = arena, .err = err};
    if (root.kind != KP_YAML_NULL && is_kind(&from, &root, KP_YAML_MAP))
        read_policy(out, &from, &root);
    return finish(&from);
}
