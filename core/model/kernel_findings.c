#include "core/model/kernel_findings.h"

const kp_kernel *kp_changed_kernel_subject(const kp_changed_kernel *changed)
{
    return changed->change.head ? changed->change.head : changed->change.base;
}

static bool covers(const kp_launcher *launcher, const kp_result *benchmark)
{
    /* A tool's own suites follow ours after a slash. */
    const char *rest = kp_after(benchmark->id.suite, launcher->suite);
    if (!rest || launcher->program || (*rest && *rest != '/'))
        return false;
    return launcher->group ? kp_equal(launcher->group, benchmark->group)
                           : kp_pattern_matches(launcher->pattern, benchmark->id);
}

bool kp_changed_kernel_runs_in(const kp_changed_kernel *changed, const kp_result *benchmark)
{
    for (size_t i = 0; i < changed->launchers.count; i++)
        if (covers(&changed->launchers.items[i], benchmark))
            return true;
    return false;
}

size_t kp_kernel_findings_forbidden(const kp_kernel_findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->listed.count; i++)
        count += findings->listed.items[i].forbidden.count > 0;
    return count;
}

void kp_changed_kernel_write(kp_writer *writer, const kp_changed_kernel *changed)
{
    kp_kernel_change change = changed->change;
    kp_kernel_write(writer, "base", change.base);
    kp_kernel_write(writer, "head", change.head);
    if (change.base && change.head && change.base->instructions && change.head->instructions)
        kp_code_diff_write(writer, "diff", &changed->diff);
    if (changed->forbidden.count) {
        kp_write_array(writer, "forbidden");
        for (size_t i = 0; i < changed->forbidden.count; i++)
            kp_write_string(writer, NULL, changed->forbidden.items[i]);
        kp_write_array_end(writer);
    }
    kp_write_array(writer, "launched_by");
    for (size_t i = 0; i < changed->launchers.count; i++) {
        kp_write_object(writer, NULL);
        kp_write_string(writer, "suite", changed->launchers.items[i].suite);
        kp_write_optional(writer, "group", changed->launchers.items[i].group);
        kp_write_optional(writer, "pattern", changed->launchers.items[i].pattern);
        kp_write_optional(writer, "program", changed->launchers.items[i].program);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
}

void kp_kernel_findings_write(kp_writer *writer, const char *key,
                              const kp_kernel_findings *findings)
{
    kp_write_object(writer, key);
    kp_write_int(writer, "compared", findings->compared);
    kp_write_int(writer, "changed", findings->changed);
    kp_write_optional(writer, "unchecked", findings->unchecked);
    if (findings->stands_alone)
        kp_write_bool(writer, "stands_alone", true);
    kp_write_array(writer, "listed");
    for (size_t i = 0; i < findings->listed.count; i++) {
        const kp_changed_kernel *changed = &findings->listed.items[i];
        kp_write_object(writer, NULL);
        kp_changed_kernel_write(writer, changed);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
    kp_write_object_end(writer);
}

static kp_status read_side(const kp_kernel **out, kp_arena *arena, const kp_json *object,
                           kp_error *err)
{
    if (!object)
        return KP_OK;
    kp_kernel *kernel = KP_NEW(arena, kp_kernel, 1);
    *out = kernel;
    return kp_kernel_read(kernel, arena, object, err);
}

static kp_status read_changed(kp_changed_kernel *out, kp_arena *arena, const kp_json *object,
                              kp_error *err)
{
    KP_TRY(read_side(&out->change.base, arena, kp_json_at(object, "base"), err));
    KP_TRY(read_side(&out->change.head, arena, kp_json_at(object, "head"), err));
    KP_TRY(kp_code_diff_read(&out->diff, arena, kp_json_at(object, "diff"), err));
    KP_JSON_EACH (item, kp_json_at(object, "forbidden"))
        if (kp_json_as_string(item))
            *KP_PUSH(arena, &out->forbidden) = kp_json_as_string(item);
    const kp_json *launchers = kp_json_at(object, "launched_by");
    if (!kp_changed_kernel_subject(out) || kp_json_count(launchers) > KP_MOST_LAUNCHERS)
        return kp_fail(err, KP_INVALID, "each needs a base or a head, and at most %d launchers",
                       KP_MOST_LAUNCHERS);
    KP_JSON_EACH (item, launchers) {
        kp_fields fields = kp_fields_of(item, err);
        kp_launcher *launcher = KP_PUSH(arena, &out->launchers);
        launcher->suite = kp_field_required(&fields, "suite");
        launcher->group = kp_field_string(&fields, "group", NULL);
        launcher->program = kp_field_string(&fields, "program", NULL);
        if (!launcher->group && !launcher->program)
            launcher->pattern = kp_field_required(&fields, "pattern");
        KP_TRY(fields.status);
    }
    return KP_OK;
}

kp_status kp_kernel_findings_read(kp_kernel_findings *out, kp_arena *arena, const kp_json *object,
                                  kp_error *err)
{
    *out = (kp_kernel_findings){0};
    if (!object)
        return KP_OK;
    kp_fields fields = kp_fields_of(object, err);
    out->compared = kp_field_int(&fields, "compared", 0);
    out->changed = kp_field_int(&fields, "changed", 0);
    out->unchecked = kp_field_string(&fields, "unchecked", NULL);
    out->stands_alone = kp_field_bool(&fields, "stands_alone", false);
    const kp_json *listed = kp_field_array(&fields, "listed");
    size_t count = kp_json_count(listed);
    if (count > KP_MOST_LISTED_KERNELS || (int64_t)count > out->changed ||
        out->changed > out->compared || out->compared > INT32_MAX)
        kp_fields_fail(&fields, "the counts do not agree, or over %d are listed",
                       KP_MOST_LISTED_KERNELS);
    kp_status status = fields.status;
    for (const kp_json *item = kp_json_first(listed); item && status == KP_OK;
         item = kp_json_next(item))
        status = read_changed(KP_PUSH(arena, &out->listed), arena, item, err);
    return status == KP_OK ? KP_OK : kp_context(err, status, "kernels");
}
