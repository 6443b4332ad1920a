// `faultline port` reads no library's header. These stand in for the macros of CUDA, Faultline,
// PyTorch and CUTLASS that would otherwise keep it from parsing a kernel. Nothing compiles this.
#define __align__(bytes) alignas(bytes)
#define __cluster_dims__(...)
#define __constant__ __device__
#define __forceinline__ inline
#define __grid_constant__
#define __inline__ inline
#define __launch_bounds__(...)
#define __managed__ __device__
#define __maxnreg__(count)
#define _Pragma(text)

#define FAULTLINE_DYNAMIC_SHARED(T, name) faultline::ptr<T> name

#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#define C10_LAUNCH_BOUNDS_1(...)
#define C10_LAUNCH_BOUNDS_2(...)
#define C10_RESTRICT __restrict__
#define CUDA_KERNEL_LOOP(i, n) for (int i = 0; i < (n);)
#define CUDA_KERNEL_LOOP_TYPE(i, n, type) for (type i = 0; i < (n);)

#define CUTE_DEVICE __device__
#define CUTE_HOST_DEVICE __host__ __device__
#define CUTE_UNROLL
#define CUTLASS_DEVICE __device__
#define CUTLASS_HOST_DEVICE __host__ __device__
#define CUTLASS_PRAGMA_UNROLL
