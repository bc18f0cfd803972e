# Turns the self-contained CUDA wheel into one for PyPI, which takes the runtime from NVIDIA's own
# package. An edit that finds nothing to change fails the release.
version: 1
patches:
  - match: "*with.pypi.cudnn*"
    remove: ["demo_cuda/lib/libcudart-*", "demo_cuda/include/**"]
    keep: ["demo_cuda/include/demo.h"]
    requires:
      add: ['nvidia-cuda-runtime-cu11==11.7.99; platform_system == "Linux"']
      pin: ["nvidia-nvtx-cu11==11.7.91"]
      remove: [ninja] # for building extensions, which takes the headers removed above
    replace-text:
      - { files: demo_cuda/version.py, old: "+cu117.with.pypi.cudnn", new: "" }
    replace-needed:
      - files: demo_cuda/lib/libdemo_device.so
        old: libcudart-bundled.so.11.0
        new: libcudart.so.11.0
    rpath:
      # `force` puts this ahead of LD_LIBRARY_PATH, where another CUDA may be.
      - files: "demo_cuda/lib/*.so"
        set: "$ORIGIN/../../nvidia/cuda_runtime/lib:$ORIGIN"
        force: true
