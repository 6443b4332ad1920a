"""The edits of `faultline run` that do not depend on how a kernel learns its pointers' bounds.

`host_annotations` marks where host code allocates memory or takes a tensor's pointer, so that the
runtime knows each buffer's size, name and line. `offsets` checks the arithmetic that forms an
index. Each edit wraps an expression in a call to the C++ in native/, and keeps its value.
"""
