"""The edits that `faultline run` makes to source, for what PTX and CUDA's calls cannot say.

In host code, `host_annotations` and `launches` give the runtime names, types and lines, and
`tensors` their bounds. In device code, `indices` checks the subscripts of arrays and accessors, and
`offsets` the arithmetic that forms an index. Each edit wraps an expression in a call to the C++ in
native/, and keeps its value, its type and when it is evaluated. `apply` makes them all in one file.
"""
