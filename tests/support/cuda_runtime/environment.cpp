/* Scripting a whole program by its variables. */
#include <cstdlib>

#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include "internal.h"

namespace standin
{

int64_t setting(const char *variable, int64_t usual)
{
    const char *text = getenv(variable);
    return text ? strtoll(text, nullptr, 10) : usual;
}

void script_from_environment()
{
    Machine &card = machine();
    if (int64_t tick_ns = setting("STANDIN_TICK_NS", 0)) {
        card.tick_ns = tick_ns;
        card.launch_ns = 300;
        card.host_jitter_ns = 2000;
        card.noise = 0.002;
    }
    card.bunched = setting("STANDIN_BUNCHED", 0);
    card.start_up_ms = setting("STANDIN_START_UP_MS", 0);
    const char *load_path = getenv("STANDIN_GPU_LOAD"), *load = getenv("STANDIN_LOAD");
    if (load_path && load) {
        card.load_path = load_path;
        card.load = load;
    }
    runtime().random.seed((unsigned)getpid());
    runtime().asks_driver = true;
}

void *find_in_cupti(const char *function)
{
    static void *cupti;
    if (!cupti && getenv("CUDA_INJECTION64_PATH"))
        cupti = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    return cupti ? dlsym(cupti, function) : nullptr;
}

cudaError_t ask_driver()
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    auto *init = driver ? (decltype(&cuInit))dlsym(driver, "cuInit") : nullptr;
    return init ? (cudaError_t)init(0) : cudaSuccess;
}

} // namespace standin
