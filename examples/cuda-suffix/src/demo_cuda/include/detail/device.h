#pragma once

int demo_device_runtime_version(void);
