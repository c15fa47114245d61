/* A pytest-benchmark or pytest-codspeed suite. All is done by our plugin, kernelpace_pytest.py,
 * which the environment loads; so the command can be a script, or start pytest several times. */
#include "runner/tools/python_harness.h"

#define PLUGIN "kernelpace_pytest"

static void load_plugin(tool_target *target, kp_arena *arena)
{
    python_harness_put_on_path(target, arena, "");
    /* The first loads it before other plugins. The second still does if a script drops the first.
     */
    python_harness_add_to(target, arena, "PYTEST_ADDOPTS", ' ', "-p " PLUGIN);
    python_harness_add_to(target, arena, "PYTEST_PLUGINS", ',', PLUGIN);
}

static const python_loader loader = {
    &tool_pytest, load_plugin, "results, so it did not start pytest with our $PYTEST_PLUGINS"};

static kp_status run(kp_results *out, kp_arena *arena, const tool_request *request, kp_error *err)
{
    return python_harness_run(out, arena, &loader, request, false, err);
}

static kp_status list(kp_results *out, kp_arena *arena, const tool_target *target, kp_error *err)
{
    return python_harness_run(out, arena, &loader, &(tool_request){.target = target}, true, err);
}

static kp_status adapt_to_protocol(tool_target *target, kp_arena *arena, const kp_results *wanted,
                                   kp_error *err)
{
    return python_harness_adapt(target, arena, &loader, wanted, err);
}

const tool tool_pytest = {"pytest-benchmark",
                          run,
                          .prepare = python_harness_prepare,
                          .list = list,
                          .adapt_to_protocol = adapt_to_protocol,
                          .reports_as_it_goes = true,
                          .is_on_python_harness = true};
