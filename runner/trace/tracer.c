#include "runner/trace/tracer.h"

#include "core/base/file.h"

#include <string.h>

enum { LARGEST_TRACES_BYTES = 256 << 20 };

extern const kp_embedded_file tracer_files[];

kp_status tracer_attach(const char **out_folder, tool_target *target, kp_arena *arena,
                        kp_error *err)
{
    KP_TRY(tool_fresh_folder(out_folder, arena, target, "gpu", err));
    const char *library = kp_sprintf(arena, "%s/kernelpace-tracer.so", *out_folder);
    KP_TRY(kp_file_write_scratch(library, kp_embedded_find(tracer_files, "tracer"), err));
    kp_properties env = {0};
    kp_properties_merge(&env, arena, &target->env);
    kp_properties_set(&env, arena, "CUDA_INJECTION64_PATH", tool_path(arena, target, library));
    kp_properties_set(&env, arena, "KERNELPACE_TRACE", tool_path(arena, target, *out_folder));
    target->env = env;
    return KP_OK;
}

kp_status tracer_read(kp_gpu_trace *out, kp_arena *arena, const char *folder, kp_error *err)
{
    *out = (kp_gpu_trace){0};
    kp_strings paths = kp_folder_entries(arena, folder);
    size_t processes = 0, left_bytes = LARGEST_TRACES_BYTES;
    for (size_t i = 0; i < paths.count; i++) {
        if (!kp_after(strrchr(paths.items[i], '/'), "/trace."))
            continue;
        kp_str text;
        KP_TRY(kp_file_read(&text, arena, paths.items[i], left_bytes, err));
        KP_TRY(kp_gpu_trace_add(out, arena, text, err));
        left_bytes -= text.size;
        processes++;
    }
    kp_gpu_trace_finish(out);
    return processes ? KP_OK : kp_fail(err, KP_NOT_FOUND, "CUDA did not load the tracer");
}
