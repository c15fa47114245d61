/* A program that asks CUDA for a GPU, from wherever a suite runs. If there is none, it says why and
 * exits with status 1. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *init = driver ? dlsym(driver, "cuInit") : NULL;
    if (!init) {
        printf("no GPU: %s\n", dlerror());
        return 1;
    }
    int code = ((int (*)(unsigned))init)(0);
    if (code == 0)
        return 0;
    const char *text = NULL;
    void *describe = dlsym(driver, "cuGetErrorString");
    if (describe)
        ((int (*)(int, const char **))describe)(code, &text);
    printf("no GPU: cuInit gives error %d (%s)\n", code, text ? text : "unknown");
    return 1;
}
