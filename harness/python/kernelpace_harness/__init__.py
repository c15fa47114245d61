"""The Python harness. It needs only the standard library."""
