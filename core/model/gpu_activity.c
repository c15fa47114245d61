#include "core/model/gpu_activity.h"

const char *const kp_gpu_kind_names[] = {"kernel", "copy", "memset", NULL};

const kp_gpu_operation *kp_gpu_activity_find(const kp_gpu_activity *activity, const char *name)
{
    for (size_t i = 0; i < activity->operations.count; i++)
        if (kp_equal(activity->operations.items[i].name, name))
            return &activity->operations.items[i];
    return NULL;
}

void kp_gpu_operation_write(kp_writer *writer, const kp_gpu_operation *operation)
{
    kp_write_number(writer, "count", operation->count);
    kp_write_number(writer, "time_ns", operation->time_ns);
    if (operation->kind != KP_GPU_KERNEL)
        kp_write_number(writer, "bytes", operation->bytes);
    if (!operation->grid || !operation->block)
        return;
    kp_write_string(writer, "grid", operation->grid);
    kp_write_string(writer, "block", operation->block);
    kp_write_int(writer, "shared_bytes", operation->shared_bytes);
}

void kp_gpu_activity_write(kp_writer *writer, const char *key, const kp_gpu_activity *activity)
{
    kp_write_object(writer, key);
    kp_write_bool(writer, "of_process", activity->is_of_process);
    kp_write_array(writer, "operations");
    for (size_t i = 0; i < activity->operations.count; i++) {
        const kp_gpu_operation *operation = &activity->operations.items[i];
        kp_write_object(writer, NULL);
        kp_write_string(writer, "name", operation->name);
        kp_write_string(writer, "kind", kp_gpu_kind_names[operation->kind]);
        kp_gpu_operation_write(writer, operation);
        kp_write_object_end(writer);
    }
    kp_write_array_end(writer);
    kp_write_object_end(writer);
}

static kp_status read_operation(kp_gpu_operation *out, const kp_json *object, kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    out->name = kp_field_required(&fields, "name");
    out->kind = kp_field_choice(&fields, "kind", kp_gpu_kind_names, KP_GPU_KERNEL);
    out->count = kp_field_number(&fields, "count", 0);
    out->time_ns = kp_field_number(&fields, "time_ns", 0);
    out->bytes = kp_field_number(&fields, "bytes", 0);
    out->grid = kp_field_string(&fields, "grid", NULL);
    out->block = kp_field_string(&fields, "block", NULL);
    out->shared_bytes = kp_field_int(&fields, "shared_bytes", 0);
    if (out->count <= 0 || out->time_ns < 0)
        kp_fields_fail(&fields, "an operation on the GPU needs a count above zero, and a time");
    return fields.status;
}

kp_status kp_gpu_activity_read(kp_gpu_activity *out, kp_arena *arena, const kp_json *object,
                               kp_error *err)
{
    kp_fields fields = kp_fields_of(object, err);
    *out = (kp_gpu_activity){true, .is_of_process = kp_field_bool(&fields, "of_process", false)};
    const kp_json *operations = kp_field_array(&fields, "operations");
    KP_TRY(fields.status);
    if (kp_json_count(operations) > KP_MOST_GPU_OPERATIONS)
        return kp_fail(err, KP_TOO_LARGE, "there are more than %d operations on the GPU",
                       KP_MOST_GPU_OPERATIONS);
    KP_JSON_EACH (item, operations)
        KP_TRY(read_operation(KP_PUSH(arena, &out->operations), item, err));
    return KP_OK;
}
