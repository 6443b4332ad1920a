"""What `faultline run` does inside each Python that its command starts.

`imports` waits for PyTorch's and Triton's modules, and hooks each as it is imported. `extensions`
and `inductor` keep checked builds out of the ordinary caches. `cuda_start` loads the library that
follows PyTorch's allocator, and through `operators` the one that logs its operators.

Triton's compiler is left alone, so its cache has only raw kernels. When it loads one
(`triton_hook`, `triton_releases`), the pass makes a checked copy from the PTX (`triton_copies`),
and the runtime loads that beside it (`triton_runtime`). Before each launch, `triton_launcher` tells
the runtime of the line (`launch_sites`) and of the tensors, which `triton_parameters` has matched
to the PTX's parameters.

That Python may be as old as 3.8, and may not have faultline_cuda installed. So this package uses
only the standard library, and runs a script of the run's folder for anything else.
"""
