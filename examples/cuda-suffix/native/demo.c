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
