// One kernel for each form of access. See cases.cuh.
#include <cuda/std/array>
#include <type_traits>

#include "cases.cuh"
#include "helpers.cuh"

#define TID static_cast<int>(threadIdx.x)
#define FLOAT4(value) (reinterpret_cast<float4*>(&(value))[0])
#define SCALED(a, b) ((a) * (b))

__global__ void parameter(const float* __restrict__ in, float* out, int step) {
  out[TID + step] = in[TID];  // faults in parameter: write y[64] of [64]
}

__global__ void before_the_start(const float* in, float* out, int step) {
  out[TID] = in[TID - step];  // faults in before_the_start: read x[-1] of [64]
}

__global__ void local_pointer(const float* in, float* out, int step) {
  const float *first = in + step, *mine = first + TID;
  auto* target = &out[TID];
  *target = *mine;  // faults in local_pointer: read x[64] of [64]
}

__global__ void reassigned(const float* in, float* out, int step) {
  float own[2] = {1, 2};
  const float* p = in;
  p = TID == 0 ? own + 1 : p;
  out[TID] = p[step];  // faults in reassigned: read own[2] of [2]
}

__global__ void walking(const float* in, float* out, int step) {
  for (const float* p = in; p != in + n + step;) out[TID] += *p++;  // faults in walking: read x[64] of [64]
}

typedef const float* input;
using output = float*;
__global__ void aliased(input in, output out, int step) {
  using element = std::remove_pointer_t<input>;
  input first = in + step;
  element* moved = first;
  out[TID] = moved[TID];  // faults in aliased: read x[64] of [64]
}

__global__ void array_parameter(const float in[], float out[n], int step) {
  out[TID] = in[TID + step];  // faults in array_parameter: read x[64] of [64]
}

__global__ void in_a_header(const float* in, float* out, int step) {
  out[TID] = second(&in[TID / 2 * 2 + step]);
}

__device__ float declared_first(const float*, int i = 0);
__global__ void prototype(const float* in, float* out, int step) {
  out[TID] = declared_first(in, TID + step) + declared_first(in);
}
__device__ float declared_first(const float* p, int i) {
  return p[i];  // faults in prototype: read x[64] of [64]
}

template <class T>
__device__ T* row_of(T* matrix, int row) {
  return matrix + 8 * row;
}
__global__ void returned(const float* in, float* out, int step) {
  const float* row = row_of(in, TID / 8 + step);
  row_of(out, TID / 8)[TID % 8] = row[0];  // faults in returned: read x[64] of [64]
}

__global__ void lambdas(const float* in, float* out, int step) {
  const auto load = [](const float* p, int i) { return p[i]; };
  const auto shifted = [in, step, &load](int i) { return load(in, i) + in[i + step]; };  // faults in lambdas: read x[64] of [64]
  [&] { out[TID] = shifted(TID); }();
}

__global__ void lambda_parameter(const float* in, float* out, int step) {
  const auto load = [](const float* p) { return *p; };  // faults in lambda_parameter: read x[64] of [64]
  out[TID] = load(in + TID + step);
}

struct reader {
  template <class T>
  __device__ T get(const T* p, int i) const {
    return p[i];  // faults in method: read x[64] of [64]
  }
};
__global__ void method(const float* in, float* out, int step) {
  out[TID] = reader{}.get(in, TID + step);
}

__global__ void pointer_cast(const float* in, float* out, int step) {
  float six[6] = {in[0], in[1], in[2], in[3], in[4], in[5]};
  const float4 v = reinterpret_cast<const float4*>(six)[step];  // faults in pointer_cast: read six[7] of [6]
  out[TID] = v.w;
}

__global__ void reference_cast(float* in, float* out, int step) {
  __shared__ __align__(16) float six[6];
  if (TID == 0) (float4&)six[4 * step] = (float4&)in[4];  // faults in reference_cast: write six[4] of [6]
  __syncthreads();
  out[TID] = six[1];
}

__global__ void in_a_macro(float* in, float* out, int step) {
  const float two = 2;
  if (TID < 16) FLOAT4(out[4 * (TID + step)]) = FLOAT4(in[0]);  // faults in in_a_macro: write y[64] of [64]
  __syncthreads();
  out[TID] = SCALED(two, out[TID]);
}

__global__ void product_in_a_macro(float* in, float* out, int step) {
  const float two = 2;
  out[TID] = (two) * in[TID + step];  // faults in product_in_a_macro: read x[64] of [64]
}

using scalar = float;
__global__ void cast_of_a_load(const float* in, float* out, int step) {
  const float* p = in + TID + step;
  out[TID] = 1 + (scalar)*p * 2;  // faults in cast_of_a_load: read x[64] of [64]
}

__global__ void misaligned(const float* in, float* out, int step) {
  const float4 v = *(const float4*)(in + 4 + step);  // faults in misaligned: misaligned x[5] of [64]
  out[TID] = v.x + v.y + v.z + v.w;
}

template <class T>
__device__ float neighbour(const T& element, int step) {
  return (&element)[step];  // faults in reference_parameter: read x[64] of [64]
}
__global__ void reference_parameter(const float* in, float* out, int step) {
  out[TID] = neighbour(in[TID], step);
}

__global__ void shared_row(const float* in, float* out, int step) {
  __shared__ float tile[8][8];
  tile[TID / 8][TID % 8] = in[TID];
  __syncthreads();
  out[TID] = tile[0][7 + step];  // faults in shared_row: read tile[0, 8] of [8, 8]
}

__global__ void shared_flat(const float* in, float* out, int step) {
  __shared__ float tile[8][8];
  float* flat = &tile[0][0];
  flat[TID + step] = in[TID];  // faults in shared_flat: write tile[64] of [64]
  __syncthreads();
  out[TID] = (tile[1] + 8)[TID % 8];
}

__global__ void per_thread(const float* in, float* out, int step) {
  float state[4] = {};
  for (int i = 0; i < 4 + step; ++i) state[i] = in[i];  // faults in per_thread: write state[4] of [4]
  out[TID] = state[TID % 4];
}

__constant__ float weights[3] = {1, 2, 3};
__global__ void constant_array(const float*, float* out, int step) {
  out[TID] = weights[2 + step];  // faults in constant_array: read weights[3] of [3]
}

struct block {
  float values[3];
  float scale;
};
__global__ void member_array(const float* in, float* out, int step) {
  const block* blocks = reinterpret_cast<const block*>(in);
  out[TID] = blocks[1].values[2 + step];  // faults in member_array: read blocks[1].values[3] of [3]
}

__global__ void member_of_a_bad_element(const float* in, float* out, int step) {
  const float* values = reinterpret_cast<const block*>(in)[15 + step].values;
  out[TID] = values[0];  // faults in member_of_a_bad_element: read x[64] of [64]
}

__global__ void arrow(const float* in, float* out, int step) {
  const block* last = reinterpret_cast<const block*>(in) + 15 + step;
  out[TID] = last->scale;  // faults in arrow: read x[67] of [64]
}

__global__ void dynamic_shared(const float* in, float* out, int step) {
  extern __shared__ float staged[];
  float* upper = staged + n / 2;
  upper[TID - n / 2 + step] = in[TID];  // faults in dynamic_shared: write staged[64] of [64]
  __syncthreads();
  out[TID] = staged[n - 1 - TID];
}

template <class T>
struct shared_memory {
  __device__ operator T*() {
    extern __shared__ int raw_words[];
    return (T*)raw_words;
  }
};
__global__ void converted(const float* in, float* out, int step) {
  float* sums = shared_memory<float>();
  sums[TID + step] = in[TID];  // faults in converted: write raw_words[64] of [64]
  out[TID] = sums[TID];
}

__global__ void converted_object(const float* in, float* out, int step) {
  shared_memory<float> sums;
  sums[TID + step] = in[TID];  // faults in converted_object: write raw_words[64] of [64]
  out[TID] = sums[TID];
}

__global__ void atomic_on_a_sum(const float* in, float* out, int step) {
  atomicAdd(out + TID + step, __ldg(in));  // faults in atomic_on_a_sum: write y[64] of [64]
}

__global__ void atomic_on_an_element(const float* in, float* out, int step) {
  atomicAdd(&out[TID + step], in[1]);  // faults in atomic_on_an_element: write y[64] of [64]
}

__global__ void cache_hint(const float* in, float* out, int step) {
  out[TID] = __ldg(in + TID + step);  // faults in cache_hint: read x[64] of [64]
}

__global__ void copied(const float* in, float* out, int step) {
  if (TID == 0) memcpy(out, in + 56, (8 + step) * sizeof(float));  // faults in copied: read x[64] of [64]
}

__global__ void absent(const float* bias, float* out, int step) {
  out[TID] = step == 0 ? 1 : bias[0];  // faults in absent: absent bias[0] of [0]
}

__global__ void swapped(float* in, float* out, int step) {
  exchange_pointers(in, out);
  in[TID + step] = out[TID];  // faults in swapped: write y[64] of [64]
}

struct problem {
  int count;
  const void* source;
  float* target;
};
__device__ void solve(const problem& p, int step) {
  const auto* source = static_cast<const float*>(p.source) + TID;
  p.target[TID + step] = *source;  // faults in struct_member, in_braces: write y[64] of [64]
}
__global__ void struct_member(problem p, int step) { solve(p, step); }

__global__ void between_angles(const float* in, float* out, int step) {
  const int i = TID;
  if (i < n && in[i + step] > -1.f) out[i] = 1;  // faults in between_angles: read x[64] of [64]
}

__global__ void before_a_parenthesis(const float* in, float* out, int step) {
  if (threadIdx.x < n && in[TID + step] > (*in)) out[TID] = 1;  // faults in before_a_parenthesis: read x[64] of [64]
}

__global__ void direct_initialiser(const float* in, float* out, int step) {
  const int i = TID + step;
  const float* moved(in);
  const scalar value(moved[i]);  // faults in direct_initialiser: read x[64] of [64]
  out[TID] = value;
}

__global__ void in_a_capture(const float* in, float* out, int step) {
  out[TID] = [value = in[TID + step]] { return value; }();  // faults in in_a_capture: read x[64] of [64]
}

__device__ float strided(const float* p, int i, int stride = 1, const float* bias = nullptr) {
  return p[i * stride] + (bias ? *bias : 0);  // faults in default_arguments: read x[64] of [64]
}
__global__ void default_arguments(const float* in, float* out, int step) {
  out[TID] = strided(in + 1, TID - 1 + step);
}

struct open_ended {
  float size;
  float rest[1];
};
__global__ void trailing_array(const float* in, float* out, int step) {
  out[TID] = reinterpret_cast<const open_ended*>(in)->rest[n - 2 + step];  // faults in trailing_array: read x[64] of [64]
}

struct roomy {
  float size;
  float values[1000];
};
__global__ void cut_short(const float* in, float* out, int step) {
  const roomy* r = reinterpret_cast<const roomy*>(in);
  out[TID] = r->size + r->values[n - 2 + step];  // faults in cut_short: read x[64] of [64]
}

__global__ void library_array(const float* in, float* out, int step) {
  const cuda::std::array<float, 2> pair{in[1], in[2]};
  out[TID] = pair[1 + step];  // faults in library_array: read pair[2] of [2]
}

struct like_glm {
  using length_type = int;
  static constexpr __device__ int length() { return 3; }
  __device__ float operator[](int i) const { return i; }
};
__global__ void library_vector(const float*, float* out, int step) {
  const like_glm v;
  out[TID] = v[2 + step];  // faults in library_vector: read v[3] of [3]
}

namespace outer {
__global__ void qualified(const float* in, float* out, int step);
}
__global__ void outer::qualified(const float* in, float* out, int step) {
  out[TID] = in[TID + step];  // faults in outer::qualified: read x[64] of [64]
}

enum class mode : char { parameter, walking };  // These have the names of kernels.
constexpr mode first_mode = mode::parameter;
static_assert(first_mode != mode::walking);

template <class T, int Shift>
__global__ void templated(const T* in, T* out, int step) {
  out[TID] = in[TID + Shift * step];  // faults in templated: read x[64] of [64]
}

int main(int, char** arguments) {
  return run_case(
      arguments,
      {CASE_OF(parameter), CASE_OF(before_the_start), CASE_OF(local_pointer), CASE_OF(reassigned),
       CASE_OF(walking), CASE_OF(aliased), CASE_OF(array_parameter), CASE_OF(in_a_header),
       CASE_OF(prototype), CASE_OF(returned), CASE_OF(lambdas), CASE_OF(lambda_parameter),
       CASE_OF(method), CASE_OF(pointer_cast), CASE_OF(reference_cast), CASE_OF(in_a_macro),
       CASE_OF(product_in_a_macro), CASE_OF(cast_of_a_load), CASE_OF(misaligned), CASE_OF(reference_parameter),
       CASE_OF(shared_row), CASE_OF(shared_flat), CASE_OF(per_thread), CASE_OF(constant_array),
       CASE_OF(member_array), CASE_OF(member_of_a_bad_element), CASE_OF(arrow),
       CASE_OF(dynamic_shared), CASE_OF(converted), CASE_OF(converted_object),
       CASE_OF(atomic_on_a_sum), CASE_OF(atomic_on_an_element), CASE_OF(cache_hint),
       CASE_OF(copied), CASE_OF(swapped), CASE_OF(between_angles), CASE_OF(before_a_parenthesis),
       CASE_OF(direct_initialiser), CASE_OF(in_a_capture), CASE_OF(default_arguments),
       CASE_OF(trailing_array), CASE_OF(cut_short), CASE_OF(outer::qualified), CASE_OF(library_array),
       CASE_OF(library_vector),
       {"in_braces", [](buffers b, int step) { struct_member<<<1, n>>>({n, b.in, b.out}, step); }},
       {"absent", [](buffers b, int step) { absent<<<1, n>>>(NULL, b.out, step); }},
       {"struct_member", [](buffers b, int step) { struct_member<<<1, n>>>(problem{n, b.in, b.out}, step); }},
       {"templated", [](buffers b, int step) { templated<float, 1><<<1, n>>>(b.in, b.out, step); }}});
}
