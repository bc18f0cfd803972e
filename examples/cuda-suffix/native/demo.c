#include "demo.h"
#include "detail/device.h"

int demo_cuda_version(void) {
#ifdef WITH_CUDA
    return demo_device_runtime_version();
#else
    return 0;
#endif
}
