#pragma once

/* The loaded CUDA runtime's version, such as 11070, or 0 in a build without CUDA. */
int demo_cuda_version(void);
