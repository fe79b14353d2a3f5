"""Evolves programs: sample, prompt, generate, evaluate, add. The public interface is `evolve.api`.

Nothing is imported here, because the sandbox's fork server lives in this package and must stay bare.
"""
