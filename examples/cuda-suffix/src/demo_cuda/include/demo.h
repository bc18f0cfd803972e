#pragma once

/* What the CUDA runtime says when asked for a GPU, or NULL in a build without CUDA. */
const char *demo_cuda_status(void);
