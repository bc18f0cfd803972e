#include "detail/device.h"

/* Declared here, since NVIDIA's header needs others that come only with its compiler. */
int cudaGetDeviceCount(int *count);
const char *cudaGetErrorName(int error);

const char *demo_device_status(void) {
    int count;
    return cudaGetErrorName(cudaGetDeviceCount(&count));
}
