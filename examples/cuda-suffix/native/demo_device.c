#include "detail/device.h"

/* Declared here, since NVIDIA's header needs others that come only with its compiler. */
int cudaRuntimeGetVersion(int *version);

int demo_device_runtime_version(void) {
    int version;
    return cudaRuntimeGetVersion(&version) == 0 ? version : -1;
}
