"""Circle packing, ALE-Bench and GPU kernels as tasks, built on the public interface of `evolve` alone."""
