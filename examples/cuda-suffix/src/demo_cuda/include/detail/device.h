#pragma once

const char *demo_device_status(void);
const char *demo_device_scale(float *values, unsigned count, float factor);
