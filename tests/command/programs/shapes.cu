// Buffers of the kinds that a report must put in its user's terms: `program CASE`.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

// DLPack's layout.
struct DLTensor {
  void* data;
  int device[2];
  std::int32_t ndim;
  struct {
    std::uint8_t code;
    std::uint8_t bits;
    std::uint16_t lanes;
  } dtype;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

// Memory that no hook has seen, as another framework's is.
extern "C" void* dlsym(void*, const char*) noexcept;
void* unseen_memory() {
  void* memory = nullptr;
  reinterpret_cast<cudaError_t (*)(void**, size_t)>(dlsym(nullptr, "cudaMalloc"))(&memory, 4096);
  return memory;
}

DLTensor floats(void* data, const std::vector<int>& shape, const std::vector<int>& strides = {}) {
  static std::int64_t numbers[64];
  static std::int64_t* next = numbers;
  DLTensor made{data, {2, 0}, static_cast<int>(shape.size()), {2, 32, 1}, next, nullptr, 0};
  for (const int size : shape) *next++ = size;
  if (!strides.empty()) made.strides = next;
  for (const int stride : strides) *next++ = stride;
  return made;
}

__global__ void heights(const float* xyz, float* out, int columns, int first, int n, float scale) {
  const int i = first + static_cast<int>(threadIdx.x);
  if (i < n) out[threadIdx.x] = scale * xyz[i * columns + columns - 1];
}

void launch_heights(const DLTensor* points, const DLTensor& result, int columns, int first, int n) {
  heights<<<1, 64>>>(static_cast<float*>(points->data), static_cast<float*>(result.data), columns,
                     first, n, 0.1F);
}

__global__ void store(float* cells, int i) { cells[i] = 1; }

void store_through(float* address, int i) { store<<<1, 1>>>(address, i); }

void store_twice(const DLTensor& x, int second) {
  auto* const pointer = static_cast<float*>(x.data);
  store<<<1, 1>>>(pointer, 0);
  store<<<1, 1>>>(pointer, second);
}

bool is_aligned(const DLTensor& x) { return reinterpret_cast<std::uintptr_t>(x.data) % 16 == 0; }

void slice_and_then_address(const DLTensor& slice, float* address) {
  store<<<1, 1>>>(static_cast<float*>(slice.data), 0);
  store<<<1, 1>>>(address, 100);
}

__global__ void pair(bool, float* first, bool, float* second, int i, int j) {
  first[i] = 1;
  second[j] = 1;
}

// Each of these has two pointers in one launch, which could be taken for each other.
void slice_beside_address(const DLTensor& slice, float* address) {
  pair<<<1, 1>>>(true, static_cast<float*>(slice.data), true, address, 0, 100);
}

void at_offsets(const DLTensor& a, const DLTensor& b) {
  pair<<<1, 1>>>(true, reinterpret_cast<float*>(static_cast<char*>(a.data) + a.byte_offset), true,
                 reinterpret_cast<float*>(static_cast<char*>(b.data) + b.byte_offset), 3, 7);
}

void between_comparisons(int n, int m) {
  float* x = nullptr;
  float* y = nullptr;
  cudaMalloc(&x, 8 * sizeof(float));
  cudaMalloc(&y, 2 * sizeof(float));
  pair<<<1, 1>>>(n < m, x, n > m, y + 1, 7, 0);
}

template <class T>
T* allocate(size_t count) {
  std::uint8_t* rawptr = nullptr;
  cudaMalloc(&rawptr, count * sizeof(T));
  return reinterpret_cast<T*>(rawptr);
}

extern "C" __global__ void wild(float** table, unsigned count, std::int64_t step, double rate) {
  *table[0] = static_cast<float>(rate) * static_cast<float>(count + step);
}

__global__ void per_thread(float* out, int i) {
  float own[64] = {};
  own[threadIdx.x + i] = 1;
  out[0] = own[threadIdx.x];
}

int main(int, char** arguments) {
  const std::string which = arguments[1];
  void* const memory = unseen_memory();
  const DLTensor out = floats(unseen_memory(), {2, 32});
  const DLTensor points = floats(memory, {2, 30, 2});
  if (which == "right") launch_heights(&points, out, 2, 0, 60);
  if (which == "columns") launch_heights(&points, out, 3, 57, 58);
  if (which == "guard") launch_heights(&points, out, 2, 0, 61);
  if (which == "transposed") store_twice(floats(memory, {4, 6}, {1, 4}), 25);
  if (which == "gaps") store_twice(floats(memory, {4, 2}, {8, 1}), 27);
  if (which == "stale") {
    store_twice(floats(memory, {10}), 9);
    store_through(static_cast<float*>(memory), 100);
    if (is_aligned(floats(memory, {10}))) store_through(static_cast<float*>(memory), 100);
    slice_and_then_address(floats(memory, {10}), static_cast<float*>(memory));
  }
  if (which == "pairs") {
    DLTensor later = floats(memory, {8});
    later.byte_offset = 16;
    slice_beside_address(floats(memory, {10}), static_cast<float*>(memory));
    at_offsets(floats(memory, {4}), later);
    between_comparisons(1, 2);
  }
  if (which == "helper") store_through(allocate<float>(10), 10);
  if (which == "arena") store_through(allocate<float>(100) + 60, 1 << 28);
  if (which == "single") store_through(allocate<float>(1), 1);
  if (which == "per_thread") per_thread<<<1, 64>>>(allocate<float>(1), 10);
  if (which == "crash") {
    auto** const table = allocate<float*>(1);
    cudaMemset(static_cast<void*>(table), 0x10, sizeof(float*));
    wild<<<1, 1>>>(table, 4000000000U, -5, 0.25);
  }
  return cudaDeviceSynchronize();
}
