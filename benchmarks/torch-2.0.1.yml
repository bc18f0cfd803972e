# Every kind of edit, fitted to what PyPI's torch 2.0.1 holds. The result is not meant to run.
version: 1
patches:
  - match: "torch-2.0.1-*"
    remove: ["torch/include/ATen/*/**"]
    keep: ["torch/include/ATen/core/**"]
    requires:
      pin: ["nvidia-cuda-runtime-cu11==11.8.89"]
      add: ['numpy; platform_system == "Linux"']
      remove: [triton]
    replace-text:
      - {files: torch/version.py, old: "+cu117", new: ""}
    rpath:
      - {files: "torch/*.so*", add: "$ORIGIN/../other"}
      - {files: "torch/lib/*.so*", set: "$ORIGIN/../../nvidia/cublas/lib:$ORIGIN", force: true}
    replace-needed:
      - {files: torch/lib/libcaffe2_nvrtc.so, old: libnvrtc.so.11.2, new: libnvrtc.so.11.8}
