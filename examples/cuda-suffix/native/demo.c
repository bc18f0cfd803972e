#include <stddef.h>

#include "demo.h"
#include "detail/device.h"

const char *demo_cuda_status(void) {
#ifdef WITH_CUDA
    return demo_device_status();
#else
    return NULL;
#endif
}

const char *demo_scale(float *values, unsigned count, float factor) {
#ifdef WITH_CUDA
    return demo_device_scale(values, count, factor);
#else
    for (unsigned i = 0; i < count; i++) values[i] *= factor;
    return NULL;
#endif
}
