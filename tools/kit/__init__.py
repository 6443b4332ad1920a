"""The GPU kit's runner. It runs on the GPU's machine, and needs only Python's own library."""
