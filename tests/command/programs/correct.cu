// Correct kernels that instrumenting could break, or report by mistake. See cases.cuh.
#include <cassert>
#include <type_traits>

#include "cases.cuh"
#include "helpers.cuh"

#define TID static_cast<int>(threadIdx.x)

struct view {
  float* data;
  int size;
};

__global__ void types_are_unchanged(const float* in, float* out, int) {
  float four[4];
  static_assert(std::is_same_v<decltype(in + 1), const float*> && sizeof(view) == 16);
  out[TID] = sizeof(in) + sizeof(four) / sizeof(four[0]) + sizeof(in[1000]) + sizeof(view);
}

__global__ void strays_and_returns(const float* in, float* out, int) {
  const float* one_based = in - 1;
  const float* end = &in[n];
  const float* far = in + (1 << 30);
  __shared__ float tile[2][4];
  const float* past_the_rows = tile[2 + TID];
  out[TID] = one_based[TID + 1] + end[-1] + far[-(1 << 30)] + (past_the_rows == nullptr);
}

__global__ void evaluated_once(const float* in, float* out, int) {
  int i = 0;
  const float* rows[2] = {in, in + 8};
  const float* p = rows[i++] + 1;
  const float* q = i++ == 1 ? p : in;
  out[TID] = *p++ + rows[1][i++] + *q;
  out[TID] += i + *p;
}

__device__ void point_at(const float*& p, const float* target) { p = target; }
__device__ void point_through(const float** p, const float* target) { *p = target; }
__global__ void changed_out_of_sight(const float* in, float* out, int) {
  const float own[2] = {};
  const float *a = own, *b = own, *c = own, *d = own, *e = own, *f = in;
  point_at(a, in);
  point_through(&b, in);
  const float*& alias = c;
  alias = in;
  [&d, in] { d = in; }();
  exchange_pointers(e, f);
  out[TID] = a[TID] + b[TID] + c[TID] + d[TID] + e[TID] + f[1];
}

struct redirector {
  __device__ redirector(const float*& p, const float* target) { p = target; }
};
struct referrer {
  const float*& pointer;
};
typedef const float*& pointer_reference;
__device__ void point_by_alias(pointer_reference p, const float* target) { p = target; }
__device__ const float*& same(const float*& p) { return p; }
__global__ void changed_by_a_hidden_reference(const float* in, float* out, int) {
  const float own[2] = {};
  const float *a = own, *b = own, *c = own, *d = own, *e = own, *f = own;
  const redirector moved(a, in);
  referrer{b}.pointer = in;
  using same_pointer = const float*&;
  same_pointer alias = c;
  alias = in;
  point_by_alias(d, in);
  decltype(auto) deduced = (e);
  deduced = in;
  same(f) = in;
  out[TID] = a[TID] + b[TID] + c[TID] + d[TID] + e[TID] + f[TID];
}

template <class F>
__device__ float after(F move, const float* p) {
  move(p);
  return p[TID];
}
__global__ void changed_by_a_functor(const float* in, float* out, int) {
  const float own[2] = {};
  const float* p = own;
  const float* const& same = p;
  p = in;
  out[TID] = after([=](const float*& q) { q = in; }, own) + same[TID];
}

__global__ void changed_by_ptx(const float* in, float* out, int) {
  const float own[2] = {};
  const float* p = own;
  asm("mov.u64 %0, %1;" : "=l"(p) : "l"(in));
  out[TID] = p[TID];
}

__global__ void hidden_names(const float* in, float* out, int) {
  const float own[2] = {};
  const float* p = own;
  const float* all[1] = {in};
  for (const float* p : all) out[TID] += p[TID];
  {
    const float* p(in);
    out[TID] += p[TID];
  }
  out[TID] += [p = in](int i) { return p[i]; }(TID) + p[1];
}

__global__ void reads_before_it_moves(const float* in, float* out, int) {
  const float own[2] = {1, 2};
  const float* p = in;
  p = own + static_cast<int>(p[n - 1] == 0);
  out[TID] = *p;
}

__global__ void shared_pointer(const float* in, float* out, int) {
  __shared__ const float* chosen;
  __shared__ float small[2];
  if (TID == 1) chosen = small;
  __syncthreads();
  if (TID == 0) chosen = in;
  __syncthreads();
  out[TID] = chosen[TID];
}

struct header {
  float size;
  float rest[1];
};
struct flags {
  unsigned low : 4, high : 28;
};
__global__ void struct_idioms(const float* in, float* out, int) {
  const auto* h = reinterpret_cast<const header*>(in);
  const float3 v = {1, 2, 3};
  const float six[6] = {1, 2, 3, 4, 5, 6};
  const flags f[2] = {{3, 0}, {1, 0}};
  const float last_lane = reinterpret_cast<const float4*>(six)[1].y;
  out[TID] = h->rest[TID % 8] + (&v.x)[TID % 3] + last_lane + in[f[TID % 2].low];
}

struct __attribute__((packed)) tagged {
  char tag;
  float values[2];
  const float* source;
};
#pragma pack(push, 1)
struct wire {
  char tag;
  int words[2];
};
#pragma pack(pop)
__global__ void packed_members(const float* in, float* out, int) {
  __shared__ __align__(8) tagged t;
  __shared__ __align__(8) wire w;
  if (TID < 2) t.values[TID] = 1, t.source = in, w.words[TID] = 2;
  __syncthreads();
  out[TID] = t.values[TID % 2] + t.source[TID] + w.words[TID % 2];
}

union message {
  float brief;
  float4 full[100];
  static constexpr int kinds = 2;
  __device__ float doubled() const { return 2 * brief; }
};
__global__ void only_one_member_exists(const float* in, float* out, int) {
  const auto* m = reinterpret_cast<const message*>(in);
  const message whole = {3};
  out[TID] = m->brief + m[0].full[1].x + (*m).brief + (&whole)->doubled() + (&whole)->kinds;  // NOLINT(*-through-instance)
}

__global__ void knows_its_name(const float*, float* out, int) {
  out[TID] = sizeof(__func__) + [] { return sizeof(__func__); }();  // NOLINT(*-lambda-function-name)
}

__global__ void converted_reference(const float* in, float* out, int) {
  const double& wide = in[n - 1];
  out[TID] = *&wide + (const double&)in[n - 1];
}

struct counted {
  int* copies;
  __device__ explicit counted(int* c) : copies(c) {}
  __device__ counted(const counted& other) : copies(other.copies) { ++*copies; }
  __device__ float operator[](int i) const { return i; }
};
__global__ void classes_are_not_copied(const float*, float* out, int) {
  int copies = 0;
  auto c = counted(&copies);
  out[TID] = c[1000] + counted(&copies)[5];
  out[TID] += copies;
}

constexpr int sizes[] = {2, 4};
__host__ __device__ constexpr int first_of(const int* p) { return p[0]; }
__global__ void constants(const float* in, float* out, int) {
  constexpr int local[] = {3, 5};
  float a[local[1]] = {};
  if constexpr (local[0] == 3) a[4] = std::integral_constant<int, sizes[1]>::value;
  switch (TID) {
    case local[0]: goto done;
    default: break;
  }
  a[0] = first_of(local);
done:
  assert(in[0] == 0);
  out[TID] = a[0] + a[4];
}

__device__ float apply(float (*f)(const float*), const float* p) { return f(p); }
__device__ float head(const float* p) { return *p; }
template <class T>
__device__ T pick(const T* p) { return p[0]; }
template <>
__device__ int pick<int>(const int* p) { return p[1]; }
template <class... T>
__device__ float total(const T*... p) { return (*p + ...); }
__global__ void signatures(const float* in, float* out, int) {
  const int ints[2] = {1, 2};
  out[TID] = apply(head, in + 2) + apply([](const float* p) { return p[1]; }, in) + pick(in + 3) +
             pick(ints) + total(in + 1, ints);
}

__global__ void gather(float* const* rows, const view* views, float* out) {
  out[TID] = rows[1][TID] + views[0].data[views[0].size - 1];
}
void stored_on_the_device(buffers b, int) {
  float* const rows[2] = {b.out, b.in};
  const view views[1] = {{b.in, n}};
  float** device_rows;
  view* device_views;
  cudaMalloc(&device_rows, sizeof rows);
  cudaMalloc(&device_views, sizeof(view));
  cudaMemcpy(device_rows, rows, sizeof rows, cudaMemcpyHostToDevice);
  cudaMemcpy(device_views, views, sizeof(view), cudaMemcpyHostToDevice);
  gather<<<1, n>>>(device_rows, device_views, b.out);
}

__global__ void braced(view v, const float* none, float* out, int extra = 7) {
  out[TID] = v.data[TID] + (none == nullptr) + extra;
}
struct handle {
  float* raw;
  operator float*() { return raw; }
};
void argument_forms(buffers b, int) {
  int calls = 0;
  const auto out = [&] { return ++calls, handle{b.out}; };
  braced<<<1, n>>>({b.in, n}, 0, out());
  cudaDeviceSynchronize();
  b.counts[0] = calls;
}

int main(int, char** arguments) {
  return run_case(arguments,
                  {CASE_OF(types_are_unchanged), CASE_OF(strays_and_returns), CASE_OF(evaluated_once),
                   CASE_OF(changed_out_of_sight), CASE_OF(changed_by_a_functor), CASE_OF(changed_by_ptx), CASE_OF(hidden_names),
                   CASE_OF(reads_before_it_moves), CASE_OF(shared_pointer), CASE_OF(struct_idioms),
                   CASE_OF(converted_reference), CASE_OF(classes_are_not_copied), CASE_OF(constants),
                   CASE_OF(signatures), CASE_OF(changed_by_a_hidden_reference), CASE_OF(packed_members),
                   CASE_OF(only_one_member_exists), CASE_OF(knows_its_name), {"stored_on_the_device", stored_on_the_device},
                   {"argument_forms", argument_forms}});
}
