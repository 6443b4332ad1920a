// Correct code whose pointers change in ways that its source hides, or that the compiler reshapes.
// It must give a plain build's results, and no record. See cases.cuh.
#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cuda/atomic>

#include "cases.cuh"

#define TID static_cast<int>(threadIdx.x)

// In the next few kernels a pointer starts in `few`, and ends in `in` with an index that `few` lacks.

__device__ float few[2];

__global__ void changed_by_an_exchange(float* in, float* out, int) {
  __shared__ float* slots[n];
  slots[TID] = in;
  float* seen = few;
  cuda::atomic_ref<float*>(slots[TID]).compare_exchange_strong(seen, few + 1);
  out[TID] = seen[40];
}

__device__ void assign(float*& p, float* q) { p = q; }
__device__ void (*assigner)(float*&, float*) = assign;
__global__ void changed_through_a_function_pointer(float* in, float* out, int) {
  float* p = few;
  assigner(p, in);
  out[TID] = p[40];
}

__device__ float read_after(float* const& p, float*& same, float* other) {
  same = other;
  return p[40];
}
__global__ void two_references(float* in, float* out, int) {
  float* p = few;
  out[TID] = read_after(p, p, in);
}

__global__ void rebased_in_integers(float* in, float* out, int step) {
  const auto offset = reinterpret_cast<std::uintptr_t>(few + 1 + step) - reinterpret_cast<std::uintptr_t>(few);
  out[TID] = reinterpret_cast<float*>(offset + reinterpret_cast<std::uintptr_t>(in))[40];
}

__device__ float* one_of(float* p, float* q, bool is_first) {
  if (is_first) return p;
  return {q};  // NOLINT(clang-diagnostic-braced-scalar-init)
}
__global__ void chosen_in_a_loop(float* in, float* out, int step) {
  for (int i = 0; i < 2 + step; ++i) out[TID] += one_of(few, in, i == 0)[40 * i];
}

__global__ void flipped_in_place(float* in, float* out, int step) {
  float* p = few + step;
  out[TID] = (p = p == few ? in : few)[40];
}

__global__ void swapped_by_xor(float* in, float* out, int step) {
  auto p = reinterpret_cast<std::uintptr_t>(in);
  const std::uintptr_t both = p ^ reinterpret_cast<std::uintptr_t>(out);
  for (int i = 0; i < 5 + step; ++i, p ^= both) reinterpret_cast<float*>(p)[TID] += 1;
}

// An address in one rank's heap becomes the same place in another's.
struct heaps {
  const float* own;
  const float* peer;
};
__global__ void translated(const float* p, const heaps* loaded, heaps given, float* out) {
  const auto number = [](const float* q) { return reinterpret_cast<std::uintptr_t>(q); };
  out[TID] = *p + loaded->peer[p + TID % 2 - loaded->own] + given.peer[p - given.own + 1] +
             *reinterpret_cast<const float*>(number(loaded->peer) - number(loaded->own) + number(p));
}
__global__ void indexed_by_a_length(const float* begin, const float* end, const heaps* loaded, float* out) {
  out[TID] += loaded->peer[end - begin - 1];
}
void distances(buffers b, int) {
  float* own = nullptr;
  heaps* both = nullptr;
  cudaMallocManaged(&own, 8 * sizeof(float));
  cudaMallocManaged(&both, sizeof(heaps));
  std::fill(own, own + 8, 1);
  *both = {own, b.in};
  translated<<<1, n>>>(own + 4, both, *both, b.out);
  indexed_by_a_length<<<1, n>>>(own, own + 8, both, b.out);
}

__global__ void chosen_with_no_branch(float*, float* out, int step) {
  const auto a = reinterpret_cast<std::uintptr_t>(few);
  const auto b = reinterpret_cast<std::uintptr_t>(out);
  const std::uintptr_t is_second = step + 1;
  reinterpret_cast<float*>(a + is_second * (b - a))[TID] = 1;
  reinterpret_cast<float*>(a ^ ((a ^ b) & -is_second))[TID] += 1;
}

struct item {
  float weight;
  float position[3];
};
__device__ const item& owner_of(const float* position) {
  const char* const start = reinterpret_cast<const char*>(position) - offsetof(item, position);
  return *reinterpret_cast<const item*>(start);
}
__global__ void from_a_member_to_its_struct(const float* in, float* out, int) {
  out[TID] = owner_of(reinterpret_cast<const item*>(in)[TID / 4].position).weight;
}

struct record {
  float length;
  float rest[8];
  __device__ float size() const { return length; }
};
__global__ void header_of_a_short_record(const float* in, float* out, int) {
  out[TID] = reinterpret_cast<const record*>(in + n - 1)->size();
}

// Nothing is evaluated twice, and no type changes.

struct ticket {
  int* next;
  __device__ operator int() const { return (*next)++; }
};
__global__ void index_with_an_effect(const float* in, float* out, int step) {
  const float table[2][2] = {{1, 2}, {3, 4}};
  int next = step;
  out[TID] = table[ticket{&next}][step];
  out[TID] += in[ticket{&next}] + 10 * static_cast<float>(next);
}

__global__ void declarations(const float* in, float* out, int step) {
  float table[2][2] = {{in[1], in[2]}, {in[3], in[4]}};
  float (&row)[2] = table[step];
  float (*rows)[2] = table;
  static_assert(noexcept(table[step][0]));
  out[TID] = row[step] + rows[1][step];
}

__global__ void variable_in_assembly(const float* in, float* out, int) {
  float value = in[7];
  asm volatile("{ .shared .f32 own[2]; st.shared.f32 [own + 4], %0; ld.shared.f32 %0, [own + 4]; }" : "+f"(value));
  out[TID] = value;
}

template <class Method>
constexpr int arity = 0;
template <class Class, class Result, class... Argument>
constexpr int arity<Result (Class::*)(Argument...) const> = sizeof...(Argument);
struct reader {
  __device__ virtual float read(const float*) const { return -1; }
};
struct third_reader : reader {
  __device__ float read(const float* p) const { return p[3]; }  // NOLINT(modernize-use-override)
};
__device__ __noinline__ float read_with(const reader& r, const float* p) { return r.read(p); }
__global__ void methods_keep_their_types(const float* in, float* out, int) {
  out[TID] = read_with(third_reader{}, in) + 10 * arity<decltype(&third_reader::read)>;
}

struct row {
  const float* data;
  __device__ auto getter() const {
    return [&](int i) { return data[i]; };
  }
};
__global__ void returned_lambda(const float* in, float* out, int) { out[TID] = row{in}.getter()(TID); }

// Either product can be fused into the sum, and the two ways round differently.
__global__ void dot_products(const float* in, float* out, int) {
  const int i = 2 * (TID / 2);
  out[TID] = in[i] * out[n + i] + in[i + 1] * out[n + i + 1];
}
void rounding(buffers b, int) {
  float* both = nullptr;
  cudaMallocManaged(&both, 2 * n * sizeof(float));
  for (int i = 0; i < n; ++i) b.in[i] = 1 / (b.in[i] + 3), both[n + i] = 1.1F + 0.37F * static_cast<float>(i);
  dot_products<<<1, n>>>(b.in, both, 0);
  cudaDeviceSynchronize();
  std::memcpy(b.counts, both, n * sizeof(int));
  for (int i = 0; i < n; ++i) b.counts[i] %= 16;
}

// The checked copy and the original share a static variable. A launch through dlsym runs the latter.
__global__ void count_calls(int* counts) {
  static int calls = 0;
  counts[0] = ++calls;
}
void static_variable(buffers b, int) {
  count_calls<<<1, 1>>>(b.counts);
  using launcher = cudaError_t(const void*, dim3, dim3, void**, size_t, cudaStream_t);
  const auto unseen = reinterpret_cast<launcher*>(dlsym(RTLD_DEFAULT, "cudaLaunchKernel"));
  void* arguments[] = {static_cast<void*>(&b.counts)};
  unseen(reinterpret_cast<const void*>(count_calls), 1, 1, arguments, 0, nullptr);
}

__global__ void count_threads(int* counts, int) { atomicAdd(counts, 1); }
void geometry_before_arguments(buffers b, int) {
  int left = 6;
  const auto take_four = [&] { return left -= 4; };
  count_threads<<<1, left>>>(b.counts, take_four());
}

// A kernel may be given a pointer from before its buffer, which lies in the buffer before.
__global__ void one_based(const float* in, float* out, long bias) { out[TID] = in[bias + TID]; }
void biased_into_a_neighbour(buffers b, int) {
  const auto [low, high] = std::minmax(b.in, b.out);
  const long bias = high - low - 1;
  one_based<<<1, n>>>(high - bias, low, bias);
}

int main(int, char** arguments) {
  return run_case(
      arguments,
      {CASE_OF(changed_by_an_exchange), CASE_OF(changed_through_a_function_pointer),
       CASE_OF(two_references), CASE_OF(rebased_in_integers), CASE_OF(chosen_in_a_loop),
       CASE_OF(flipped_in_place), CASE_OF(swapped_by_xor), CASE_OF(from_a_member_to_its_struct),
       CASE_OF(header_of_a_short_record), CASE_OF(index_with_an_effect),
       CASE_OF(methods_keep_their_types), CASE_OF(returned_lambda), CASE_OF(declarations),
       CASE_OF(variable_in_assembly), CASE_OF(chosen_with_no_branch), {"distances", distances},
       {"rounding", rounding},
       {"static_variable", static_variable}, {"geometry_before_arguments", geometry_before_arguments},
       {"biased_into_a_neighbour", biased_into_a_neighbour}});
}
