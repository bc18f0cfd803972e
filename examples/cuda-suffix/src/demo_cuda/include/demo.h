#pragma once

/* What the CUDA runtime says when asked for a GPU, or NULL in a build without CUDA. */
const char *demo_cuda_status(void);

/* Multiplies in place, on the GPU in a build with CUDA. Returns NULL, or the name of an error. */
const char *demo_scale(float *values, unsigned count, float factor);
