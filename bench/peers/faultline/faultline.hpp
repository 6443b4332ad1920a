// A stand-in for Faultline's header, which maps its names to libcu++. With this folder first on the
// include path and CCCL_ENABLE_ASSERTIONS defined, a port compiles as checked mdspan code, so the
// comparison uses the same kernels. Views are cuda::std::mdspan with int indices, arrays are
// cuda::std::array, and a wide access is a reinterpret_cast of its first element.
#pragma once

#include <cuda_runtime.h>

#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <stdexcept>
#include <vector>

namespace faultline {

template <class T>
using ptr = T*;
template <class T>
using restrict_ptr = T* __restrict__;

struct offset32;
struct required;

template <class T, int Rank, class Layout>
struct any_mdspan : cuda::std::mdspan<T, cuda::std::dextents<int, Rank>, Layout> {
  using cuda::std::mdspan<T, cuda::std::dextents<int, Rank>, Layout>::mdspan;
  __host__ __device__ T* data() const { return this->data_handle(); }
};

template <class T, int Rank, class... Options>
struct tensor : any_mdspan<T, Rank, cuda::std::layout_right> {
  using base = any_mdspan<T, Rank, cuda::std::layout_right>;
  __host__ __device__ tensor(T* data, cuda::std::array<int, Rank> extents, const char* = nullptr)
      : base(data, extents) {}
  template <class U>
  tensor(const tensor<U, Rank, Options...>& other) : base(other.data(), other.extents()) {}
};

template <class T, int Rank, class... Options>
struct strided : any_mdspan<T, Rank, cuda::std::layout_stride> {
  using base = any_mdspan<T, Rank, cuda::std::layout_stride>;
  __host__ __device__ strided(T* data, cuda::std::array<int, Rank> extents,
                              cuda::std::array<int, Rank> strides)
      : base(data, typename base::mapping_type(typename base::extents_type(extents), strides)) {}
};

template <class T, std::size_t N, std::size_t... Inner>
struct nested {
  using type = cuda::std::array<typename nested<T, Inner...>::type, N>;
};
template <class T, std::size_t N>
struct nested<T, N> {
  using type = cuda::std::array<T, N>;
};
template <class T, std::size_t... N>
using array = typename nested<T, N...>::type;

template <class T, std::size_t N>
__device__ auto view(cuda::std::array<T, N>& storage, const char* /*name*/) {
  return cuda::std::mdspan<T, cuda::std::extents<int, N>>(storage.data());
}

template <class V, class Array>
__device__ V load(const Array& a, int i) {
  return *reinterpret_cast<const V*>(&a[i]);
}

template <class V, class Array>
__device__ void store(V value, Array& a, int i) {
  *reinterpret_cast<V*>(&a[i]) = value;
}

#ifdef __CUDACC__
template <int Bound>
__device__ int thread_x() {
  return static_cast<int>(threadIdx.x);
}
#endif

template <class T>
T* bind(T* data, std::size_t /*count*/, const char* /*name*/) {
  return data;
}

template <class T>
T* checked_raw(T* data, std::size_t /*count*/) {
  return data;
}

template <class... Parameter>
auto launch(void (*kernel)(Parameter...), dim3 grid, dim3 block, std::size_t shared_bytes,
            cudaStream_t stream) {
  return [=](Parameter... given) {
    void* arguments[] = {&given...};
    cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments, shared_bytes,
                     stream);
  };
}

template <class T>
T* writes_all(T* data) {
  return data;
}

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline void check_launch(cudaStream_t /*stream*/ = nullptr) { check(cudaGetLastError()); }

}  // namespace faultline
