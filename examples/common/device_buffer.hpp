// Device memory that frees itself.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <vector>

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace example {

// An empty buffer has a null pointer, as an empty PyTorch tensor does.
template <class T>
class device_buffer {
 public:
  explicit device_buffer(std::size_t size) : size_(size) {
    if (size != 0) fl::check(cudaMalloc(&data_, size * sizeof(T)));
  }

  explicit device_buffer(const std::vector<T>& values) : device_buffer(values.size()) {
    if (size_ == 0) return;
    fl::check(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }

  device_buffer(const device_buffer&) = delete;
  device_buffer& operator=(const device_buffer&) = delete;
  ~device_buffer() { cudaFree(data_); }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }

  // Waits for the device, so this is where the error of an earlier kernel surfaces.
  std::vector<T> to_host() const {
    std::vector<T> values(size_);
    if (size_ == 0) return values;
    fl::check(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

}  // namespace example
