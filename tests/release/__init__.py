"""Guards the promise of a release: programs written against it keep working, and data that it stored still opens.

These tests use only the public interface and the commands, so that they hold wherever internal modules move. When one
fails, mend the code. What a release recorded under `tests/fixtures/` is never rewritten.
"""
