#include "core/model/runner.h"

#include "core/model/job.h"

#include <string.h>

enum { MOST_LABELS = 32 };

kp_status kp_labels_check(const kp_strings *labels, kp_error *err)
{
    if (labels->count > MOST_LABELS)
        return kp_fail(err, KP_INVALID, "there may be at most %d labels", MOST_LABELS);
    for (size_t i = 0; i < labels->count; i++)
        if (!kp_is_project_name(labels->items[i]))
            return kp_fail(err, KP_INVALID,
                           "the label \"%s\" must be up to 100 letters, digits, '.', '_' and '-', "
                           "starting with a letter or a digit",
                           labels->items[i]);
    return KP_OK;
}

void kp_labels_read(kp_strings *labels, kp_arena *arena, kp_fields *fields, const char *key)
{
    const kp_json *array = kp_field_array(fields, key);
    if (!array)
        return;
    *labels = (kp_strings){0};
    KP_JSON_EACH (item, array) {
        if (kp_json_as_string(item))
            *KP_PUSH(arena, labels) = kp_json_as_string(item);
        else
            kp_fields_fail(fields, "\"%s\" must hold only strings", key);
    }
    if (fields->status == KP_OK)
        fields->status = kp_labels_check(labels, fields->err);
}

void kp_labels_split(kp_strings *labels, kp_arena *arena, const char *text)
{
    char *rest = kp_strdup(arena, text);
    for (const char *label; (label = strsep(&rest, ","));)
        if (*label)
            *KP_PUSH(arena, labels) = label;
}

static void write_reading(kp_writer *writer, const char *key, int64_t value)
{
    if (value)
        kp_write_int(writer, key, value);
}

void kp_health_write(kp_writer *writer, const kp_health *health)
{
    kp_write_object(writer, "health");
    write_reading(writer, "sm_clock_mhz", health->sm_clock_mhz);
    write_reading(writer, "memory_clock_mhz", health->memory_clock_mhz);
    write_reading(writer, "temperature_c", health->temperature_c);
    kp_write_optional(writer, "throttle", health->throttle);
    kp_write_object_end(writer);
}

kp_health kp_health_read(kp_fields *fields)
{
    kp_health health;
    health.sm_clock_mhz = kp_field_int(fields, "health.sm_clock_mhz", 0);
    health.memory_clock_mhz = kp_field_int(fields, "health.memory_clock_mhz", 0);
    health.temperature_c = kp_field_int(fields, "health.temperature_c", 0);
    health.throttle = kp_field_string(fields, "health.throttle", NULL);
    return health;
}

void kp_runner_write(kp_writer *writer, const kp_runner *runner)
{
    kp_write_string(writer, "runner", runner->name);
    kp_write_string(writer, "testbed", runner->testbed);
    kp_write_strings(writer, "labels", &runner->labels);
    kp_write_string(writer, "gpu", runner->gpu);
    kp_write_string(writer, "gpu_uuid", runner->gpu_uuid);
    kp_write_string(writer, "driver", runner->driver);
    kp_write_string(writer, "cpu", runner->cpu);
    kp_health_write(writer, &runner->health);
}

kp_runner kp_runner_read(kp_arena *arena, kp_fields *fields)
{
    kp_runner runner = {0};
    runner.name = kp_field_required(fields, "runner");
    runner.testbed = kp_field_string(fields, "testbed", NULL);
    kp_labels_read(&runner.labels, arena, fields, "labels");
    runner.gpu = kp_field_string(fields, "gpu", NULL);
    runner.gpu_uuid = kp_field_string(fields, "gpu_uuid", NULL);
    runner.driver = kp_field_string(fields, "driver", NULL);
    runner.cpu = kp_field_string(fields, "cpu", NULL);
    runner.health = kp_health_read(fields);
    return runner;
}
