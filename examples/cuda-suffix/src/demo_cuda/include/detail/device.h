#pragma once

const char *demo_device_status(void);
