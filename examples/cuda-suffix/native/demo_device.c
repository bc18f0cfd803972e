/* Does by hand what nvcc generates for a kernel, so that building it takes no CUDA toolkit. */
#include <stddef.h>

#include "detail/device.h"

/* Declared here, since NVIDIA's header needs others that come only with its compiler. */
typedef struct { unsigned x, y, z; } dim3;
enum { TO_DEVICE = 1, TO_HOST = 2 };
int cudaGetDeviceCount(int *count);
const char *cudaGetErrorName(int error);
int cudaMalloc(void **memory, size_t size);
int cudaFree(void *memory);
int cudaMemcpy(void *to, const void *from, size_t size, int direction);
int cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t, void *);
void **__cudaRegisterFatBinary(const void *wrapper);
void __cudaRegisterFunction(void **module, const void *kernel, const char *symbol, const char *name,
                            int thread_limit, void *, void *, void *, void *, void *);
void __cudaRegisterFatBinaryEnd(void **module);

__asm__(".pushsection .nv_fatbin, \"a\"\n"
        ".balign 8\n"
        "fat_binary: .incbin \"scale.fatbin\"\n"
        ".popsection");
extern const char fat_binary[] __attribute__((visibility("hidden")));

static const struct { int magic, version; const void *code, *unused; } wrapper
    __attribute__((section(".nvFatBinSegment"))) = {0x466243b1, 1, fat_binary, NULL};
static const char kernel[] = "scale";

__attribute__((constructor)) static void register_kernel(void) {
    void **module = __cudaRegisterFatBinary(&wrapper);
    __cudaRegisterFunction(module, kernel, kernel, kernel, -1, NULL, NULL, NULL, NULL, NULL);
    __cudaRegisterFatBinaryEnd(module);
}

const char *demo_device_status(void) {
    int count;
    return cudaGetErrorName(cudaGetDeviceCount(&count));
}

const char *demo_device_scale(float *values, unsigned count, float factor) {
    size_t size = count * sizeof *values;
    void *memory = NULL;
    void *arguments[] = {&memory, &factor};
    int error = cudaMalloc(&memory, size);
    if (!error) error = cudaMemcpy(memory, values, size, TO_DEVICE);
    if (!error) error = cudaLaunchKernel(kernel, (dim3){count, 1, 1}, (dim3){1, 1, 1}, arguments, 0, NULL);
    if (!error) error = cudaMemcpy(values, memory, size, TO_HOST);
    cudaFree(memory);
    return error ? cudaGetErrorName(error) : NULL;
}
