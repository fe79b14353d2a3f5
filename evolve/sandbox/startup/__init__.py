"""The folder that is on the PYTHONPATH of a sandbox with subprocesses. It must hold no other module."""
