"""GPU kernels as tasks: TriMul and vector addition, on one harness."""
