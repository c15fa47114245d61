#include "cli/commands/upload/machine.h"

#include "cli/search.h"
#include "cli/terminal.h"
#include "runner/probe/gpu.h"
#include "runner/probe/host.h"

#include <string.h>

kp_status machine_describe(kp_properties *out, kp_arena *arena, const char *gpu_choice,
                           kp_error *err)
{
    gpu *device;
    kp_status status = gpu_open(&device, arena, gpu_choice, err);
    if (status != KP_OK && gpu_choice)
        return status;
    if (status != KP_OK)
        terminal_note("The GPU is left out of the environment: %s.", err->message);
    else if (device)
        gpu_describe(device, out, arena);
    host_describe(out, arena);
    return KP_OK;
}

/* Tools space and shorten a model's name in their own ways. */
static bool is_same_model(kp_arena *arena, const char *theirs, const char *ours)
{
    static const char filler[] = "^NVIDIA|\\((R|TM)\\)|[^0-9a-z]";
    return ours && strcasecmp(search_remove(arena, filler, theirs),
                              search_remove(arena, filler, ours)) == 0;
}

/* The GPU or CPU that the file names and this machine lacks, or NULL. */
static const char *foreign_hardware(kp_arena *arena, const kp_properties *of_file,
                                    const kp_properties *machine)
{
    static const char *const keys[] = {"gpu.name", "cpu.model"};
    for (size_t i = 0; i < KP_COUNT(keys); i++) {
        const char *theirs = kp_properties_get(of_file, keys[i]);
        const char *ours = kp_properties_get(machine, keys[i]);
        bool unnamed_cpu = kp_equal(ours, kp_properties_get(machine, "cpu.architecture"));
        if (theirs && !unnamed_cpu && !is_same_model(arena, theirs, ours))
            return theirs;
    }
    return NULL;
}

void machine_complete(kp_properties *of_file, kp_arena *arena, const kp_properties *machine,
                      const char *file_name)
{
    const char *foreign = foreign_hardware(arena, of_file, machine);
    if (foreign) {
        terminal_note("%s was measured on %s, so nothing of this machine is added to it.",
                      file_name, foreign);
        return;
    }
    /* Another name proves nothing, as each container has its own. */
    const char *host = kp_properties_get(of_file, "host.name");
    if (host && !kp_equal(host, kp_properties_get(machine, "host.name")))
        terminal_note("%s was written on %s. If that is another machine, give --no-probe.",
                      file_name, host);
    for (size_t i = 0; i < machine->count; i++) {
        const kp_property *fact = &machine->items[i];
        /* The state now is not the state while it was measured. */
        if (!kp_after(fact->key, "state.") && !kp_properties_get(of_file, fact->key))
            kp_properties_set(of_file, arena, fact->key, fact->value);
    }
}
