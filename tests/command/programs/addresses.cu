// Accesses that only their compiled address gives away, and arrays that are met indirectly. `port`
// is not tested on these. See cases.cuh.
#include <cstdint>

#include "cases.cuh"

#define TID static_cast<int>(threadIdx.x)

// A pointer that travels in an object, in an integer, or between threads.

struct column {
  __device__ column(float* base, unsigned distance) : top(base), pitch(distance) {}
  __device__ float& operator()(int row) const { return top[row * static_cast<long>(pitch)]; }
  __device__ void skip(int rows) { top += rows * pitch; }
  float* top;
  unsigned pitch;
};
__global__ void moved_view(const float*, float* out, int step) {
  column cells(out, 2);
  cells.skip(step);
  cells(TID / 2) = 1;  // faults in moved_view: write y[64] of [64]
}

struct segment {
  __device__ explicit segment(const float* ends)
      : length(ends[1] - ends[0]) {}  // faults in in_a_constructor: read x[64] of [64]
  float length;
};
__global__ void in_a_constructor(const float* in, float* out, int step) {
  out[TID] = segment(in + TID / 2 * 2 + step).length;
}

struct sample {
  const float* from;
  int at;
  float value = from[at];  // faults in default_member: read x[64] of [64]
};
__global__ void default_member(const float* in, float* out, int step) {
  out[TID] = sample{in, TID + step}.value;
}

template <class T>
struct promoted {
  using type = double;
};
template <class T>
__device__ double promote(const void* in, int i) {
  using wide = typename promoted<T>::type;
  return (wide)((const T*)in)[i];  // faults in cast_of_a_cast: read x[64] of [64]
}
__global__ void cast_of_a_cast(const float* in, float* out, int step) {
  out[TID] = static_cast<float>(promote<float>(in, TID + step));
}

__global__ void as_an_integer(const float*, float* out, int step) {
  const auto address = reinterpret_cast<std::uintptr_t>(out) + 4 * (TID + step);
  *reinterpret_cast<float*>(address) = 1;  // faults in as_an_integer: write y[64] of [64]
}

__global__ void from_another_lane(const float* in, float* out, int step) {
  const auto mine = reinterpret_cast<std::uintptr_t>(in + TID);
  const auto* last = reinterpret_cast<const float*>(__shfl_sync(~0U, mine, 31));
  out[TID] = last[step];  // faults in from_another_lane: read x[64] of [64]
}

__global__ void double_buffer(const float* in, float* out, int step) {
  __shared__ float large[n + 8];
  __shared__ float small[n];
  float* from = small;
  float* to = large;
  from[TID] = in[TID];
  for (int round = 0; round < in[3]; ++round) {
    __syncthreads();
    to[TID + step] = from[0] + 1;  // faults in double_buffer: write small[64] of [64]
    float* const other = from;
    from = to, to = other;
  }
  out[TID] = from[TID];
}

struct tensor_list {
  float* tensors[12];
};
__global__ void listed_in_a_parameter(tensor_list list, int step) {
  list.tensors[blockIdx.x][TID + step * blockIdx.x] = 1;  // faults in listed_in_a_parameter: write y[64] of [64]
}

struct coefficients {
  float values[n];
};
__global__ void array_in_a_parameter(coefficients given, float* out, int step) {
  const float* last = given.values + step;
  out[TID] = last[TID];  // faults in array_in_a_parameter: read given[64] of [64]
}

// The distance is an integer here, since `out` is known to be the base.
__global__ void indexed_by_a_distance(const float* begin, const float* end, float* out) {
  out[end - begin - 1] = 1;  // faults in indexed_by_a_distance: write y[64] of [64]
}

// Functions that are not inlined, or are chosen through a pointer.

__device__ __noinline__ float innermost(const float* p, int i) {
  return p[i];  // faults in not_inlined: read x[64] of [64]
}
__device__ __noinline__ float sum_of_two(const float* p, const float* q, int i) {
  return innermost(p, 0) + innermost(q, i);
}
__global__ void not_inlined(const float* in, float* out, int step) {
  const float own[2] = {in[1], in[2]};
  out[TID] = sum_of_two(own, in, TID + step);
}

__device__ __noinline__ float* larger_of(float* p, float* q) { return *p > *q ? p : q; }
__global__ void returned_by_a_call(float* in, float* out, int step) {
  const float* chosen = larger_of(out + 1, in + 1);
  if (TID == 0) out[0] = chosen[n - 2 + step];  // faults in returned_by_a_call: read x[64] of [64]
}

__device__ float doubled(const void* p, int i) { return 2 * static_cast<const float*>(p)[i]; }
__device__ float halved(const void* p, int i) {
  return static_cast<const float*>(p)[i] / 2;  // faults in constant_function_pointer: read x[64] of [64]
}
constexpr __device__ auto reader_for(bool doubles) { return doubles ? doubled : halved; }
__global__ void constant_function_pointer(const float* in, float* out, int step) {
  constexpr auto read = reader_for(false);
  out[TID] = read(in, TID + step);
}

__device__ __noinline__ void store_four(float* to) {
  *reinterpret_cast<float4*>(to) = make_float4(1, 2, 3, 4);  // faults in misaligned_local: misaligned own[1] of [8]
}
__global__ void misaligned_local(const float*, float* out, int step) {
  __align__(16) float own[8] = {};
  store_four(own + step);
  out[TID] = own[TID % 8];
}

// Inline PTX.

__global__ void inline_load(const float* in, float* out, int step) {
  float value = 0;
  asm("ld.global.f32 %0, [%1 + 4];" : "=f"(value) : "l"(in + TID - 1 + step));  // faults in inline_load: read x[64] of [64]
  out[TID] = value;
}

__global__ void predicated_store(const float*, float* out, int step) {
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, %2; @p st.f32 [%0], 1.0; }" ::"l"(out + 2 * TID), "r"(2 * TID), "r"(n + step) : "memory");  // faults in predicated_store: write y[64] of [64]
}

// With a source size of 0, the copy reads nothing and fills with zeros.
__global__ void zero_filled(const float* in, float* out, int step) {
  __shared__ __align__(16) float staged[4 * n];
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(staged + 4 * TID));
  const int bytes = 4 * TID < n + step ? 16 : 0;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in + 4 * TID), "r"(bytes));  // faults in zero_filled: read x[64] of [64]
  asm volatile("cp.async.wait_all;" ::: "memory");
  out[TID] = staged[4 * TID];
}

// One matrix has eight rows, so only the addresses of the first eight lanes count.
__global__ void matrix_rows(const float* in, float* out, int step) {
  __shared__ __align__(16) float rows[32];
  if (TID < 32) rows[TID] = in[TID];
  __syncthreads();
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(rows)) + 16 * (TID % 32 + step);
  unsigned word = 0;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(word) : "r"(row));  // faults in matrix_rows: read rows[32] of [32]
  out[TID] = __uint_as_float(word);
}

// Arrays.

__constant__ float taps[4] = {1, 2, 3, 4};
__global__ void constant_by_pointer(const float*, float* out, int step) {
  const float* tap = taps + step;
  out[TID] = tap[TID % 4];  // faults in constant_by_pointer: read taps[4] of [4]
}

struct rows_and_more {
  float rows[4][4];
  float more[4];
};
__device__ void clear(float (&row)[4]) { row[0] = 0; }
__global__ void row_for_a_helper(const float*, float* out, int step) {
  __shared__ rows_and_more s;
  clear(s.rows[3 + step]);  // faults in row_for_a_helper: unknown s.rows[4] of [4]
  out[TID] = s.rows[3][0];
}

__global__ void cast_to_an_array(const float* in, float* out, int step) {
  const auto& all = reinterpret_cast<const float(&)[2 * n]>(in[0]);
  out[TID] = all[TID + step];  // faults in cast_to_an_array: read x[64] of [64]
}

template <int Length>
struct fragment {
  float values[Length];
  float scale;
};
__global__ void member_of_one_element(const float* in, float* out, int step) {
  const fragment<1> f{{in[1]}, in[2]};
  out[TID] = f.values[step];  // faults in member_of_one_element: read f.values[1] of [1]
}

__device__ float only[1];
__global__ void variable_of_one_element(const float*, float* out, int step) {
  out[TID] = only[step];  // faults in variable_of_one_element: read only[1] of [1]
}

void with_an_array(buffers b, int step) { array_in_a_parameter<<<1, n>>>({{1, 2}}, b.out, step); }

void with_a_distance(buffers b, int step) {
  indexed_by_a_distance<<<1, 1>>>(b.in, b.in + n + step, b.out);
}

void with_a_list(buffers b, int step) {
  listed_in_a_parameter<<<2, n>>>({{b.in, b.out}}, step);
}

int main(int, char** arguments) {
  return run_case(
      arguments,
      {CASE_OF(moved_view), CASE_OF(in_a_constructor), CASE_OF(default_member),
       CASE_OF(cast_of_a_cast), CASE_OF(as_an_integer), CASE_OF(from_another_lane),
       CASE_OF(double_buffer), {"listed_in_a_parameter", with_a_list}, CASE_OF(not_inlined),
       {"array_in_a_parameter", with_an_array}, {"indexed_by_a_distance", with_a_distance},
       CASE_OF(returned_by_a_call), CASE_OF(constant_function_pointer), CASE_OF(misaligned_local),
       CASE_OF(inline_load), CASE_OF(predicated_store), CASE_OF(zero_filled), CASE_OF(matrix_rows),
       CASE_OF(constant_by_pointer), CASE_OF(row_for_a_helper), CASE_OF(cast_to_an_array),
       CASE_OF(member_of_one_element), CASE_OF(variable_of_one_element)});
}
