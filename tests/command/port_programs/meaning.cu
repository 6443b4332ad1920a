// Correct code whose results a careless port would change. Each case prints what it stored.
// It is ported with -DWIDTH=4 and -DSHIFT=1, and built with -DWIDTH=2+2, -DSHIFT=3^1 and -DOTHER.
#include <cuda/std/type_traits>

#include <cstdio>
#include <cstring>

#include "shared.h"

int from_the_host();
using cuda::std::is_array_v;
using cuda::std::is_pointer;

// Macros, and text that is copied.

__global__ void macro_bodies(const int* in, int* out) {
  const int* moved = ADDRESS(in, 2);
  out[0] = moved[1];
  out[1] = static_cast<int>(PAIR(in[2]) >> 32);
}

#define END_OF(p) (&p[16])
#define PLUS(a, b) a + b
#define LENGTH_OF(text) sizeof(#text)
#define SOURCE in
__device__ int second_of(const int* p) { return p[1]; }
__global__ void macro_arguments(const int* in, int* out) {
  const bool yes = out[0] == 0;
  out[0] = END_OF(in)[-1];
  out[1] = *(PLUS(yes ? in : in + 4, 2));
  out[2] = sizeof(SOURCE);
}

#define NAMED(p) (second_of(p) + static_cast<int>(LENGTH_OF(p)))
#define JOINED(a, b) a##b
#define SIZE_OF(p) sizeof(p)
__global__ void quoted_and_pasted(const int* in, int* out) {
  const int* other = out;
  out[0] = NAMED(&in[3]);
  out[1] = JOINED(SIZE, _OF)(other) + other[15];
}

#ifndef OTHER
#define MEASURE(p) p[0]
#define READER second_of
#else
#define MEASURE(p) sizeof(p)
#define READER size_of
#endif
template <class T>
__device__ int size_of(T) {
  return sizeof(T);
}
__global__ void other_definitions(const int* in, int* out) {
  const int *measured = in, *read = in;
  out[0] = MEASURE(measured) + measured[1];
  out[1] = READER(read) + read[1];
}

__global__ void unbalanced_branches(const int* in, int* out) {
#ifndef OTHER
  if (in[1] == 1) {
#else
  if (sizeof(in) == 8) {
#endif
    out[0] = in[2];
  }
}

#define FILL(tile, rows, columns) \
  for (int i = 0; i < (rows) * (columns); ++i) (tile)[i / (columns)][i % (columns)] = i
__global__ void formulas_in_flags(const int* in, int* out) {
  int tile[4][WIDTH];
  FILL(tile, 4, 4);
  const int* row = &tile[in[2]][0];
  const int* shifted = &in[SHIFT];
  out[0] = row[1];
  out[1] = shifted[0];
}

#define SIDE 4
__global__ void extents_that_change(const int* in, int* out) {
  constexpr int side = 4;
  int hidden[2][side], redefined[2][SIDE];
#ifndef OTHER
  int chosen[2][8];
#else
  int chosen[2][4];
#endif
  FILL(hidden, 2, 4);
  FILL(redefined, 2, 4);
  FILL(chosen, 2, 4);
#undef SIDE
#define SIDE 1
  for (const int side : {1}) {
    const int *a = &hidden[in[1]][0], *b = &redefined[in[1]][0], *c = &chosen[in[1]][0];
    out[0] = a[side], out[1] = b[SIDE], out[2] = c[1];
  }
}

namespace wide {
__device__ int table[2][8] = {{0}, {8, 9}};
}
namespace narrow {
__device__ int table[2][2] = {{0, 1}, {2, 3}};
__global__ void namesakes(const int* in, int* out) {
  const int* row = &table[in[1]][0];
  out[0] = row[1];
}
}  // namespace narrow

using word = int;
using words = const word*;
__global__ void alias_in_another_scope(const int* in, int* out) {
  using word = void;
  words p = in;
  out[0] = size_of(*p) + is_pointer<word*>::value;
}

// Types that an fl::ptr or an fl::array would show.

template <class P>
__device__ int if_a_pointer(P p) {
  return is_pointer<P>::value ? p[3] : -1;
}
template <class P>
__device__ int specialised(P p) {
  return -p[1];
}
template <>
__device__ int specialised(const int* p) {
  return p[1];
}
__device__ int variadic(...) { return -1; }
__device__ int variadic(const int* p) { return p[1]; }
__global__ void deduced(const int* in, int* out) {
  const auto generic = [](auto p) { return p[0] + size_of(p) + static_cast<int>(sizeof(p + 1)); };
  out[0] = if_a_pointer(in);
  out[1] = specialised(in);
  out[2] = generic(in + in[1]);
  out[3] = variadic(in);
}

__device__ const int* after(const int* p) { return p + *p; }
__global__ void asked_for(const int* in, int* out) {
  const int *a = in, *b = in, *c = in, *d = in;
  int array[2] = {1, 2};
  int copied[2] = {3, 4};
  decltype(copied) copy = {copied[in[0]], 0};
  out[0] = is_pointer<decltype(a)>::value + a[1];
  out[1] = sizeof(b + 1) + b[1];
  out[2] = sizeof(in[0] ? c : nullptr) + c[1];
  out[3] = sizeof(after(d)) + *after(d + 1);
  out[4] = is_array_v<decltype(array)> + cuda::std::extent<decltype(array)>::value + array[in[1]];
  out[5] = copy[0];
}

__global__ void values_of_expressions(const int* in, int* out) {
  int held[2];
  const int* inner = in;
  out[0] = size_of((++out[1], in));
  out[2] = size_of(({ inner; })) + inner[1];
  out[3] = size_of(memcpy(held, in, sizeof held)) + held[in[1]];
}

struct first_base {
  int first;
};
struct second_base {
  int second;
};
struct derived : first_base, second_base {};
__device__ int which(const void* p) { return -*static_cast<const int*>(p); }
__device__ int which(const second_base* p) { return p->second; }
template <class Base>
__device__ int through(const derived* p) {
  return ((const Base*)p)->second;
}
__global__ void bases(const int* in, int* out) {
  const derived* p = reinterpret_cast<const derived*>(in + 2);
  const second_base* part = reinterpret_cast<const second_base*>(in + 3);
  out[0] = which(p) + p->first;
  out[1] = through<second_base>(p);
  out[2] = (p == part) + part->second;
}

__device__ int mutability(int* p) { return 10 + *p; }
__device__ int mutability(const int* p) { return 20 + *p; }
__device__ int of_element(int&) { return 1; }
__device__ int of_element(const int&) { return 2; }
__global__ void qualifiers(const int* in, int* out) {
  int* dropped = (int*)in;
  auto deduced = (int*)in;
  const auto* added = out;
  out[1] = mutability(dropped);
  out[2] = mutability(deduced);
  out[3] = mutability(added);
  out[4] = mutability((int*)in + 1);
  out[5] = of_element(((int*)in)[1]) + 10 * of_element((int&)in[1]);
}

template <class T>
__device__ void step(T&& p) {
  p += 2;
}
struct stepper {
  template <class T>
  __device__ void operator()(T&& p) const {
    ++p;
  }
};
__global__ void references(const int* in, int* out) {
  const int *a = in, *b = in, *c = in;
  const stepper functor;
  const auto& same = c;
  step(a);
  functor(b);
  ++c;
  out[0] = *a, out[1] = *b, out[2] = *same + *c;
}

// Order of evaluation, and addresses that are never accessed.

__device__ int advanced(const int*& p) { return p += 4, 1; }
__global__ void order(const int* in, int* out) {
  const int *a = in + 1, *b = in, *c = in;
  const auto advance = [&] { return c += 4, 1; };
  int tile[4][4], i = in[1];
  FILL(tile, 4, 4);
  const int* element = &tile[i][++i];
  out[0] = a[*a++], out[1] = b[advanced(b)], out[2] = c[advance()], out[3] = *element;
}

__global__ void past_the_end(const int* in, int* out) {
  const int* end = in + 16;
  const int2* pairs = reinterpret_cast<const int2*>(in);
  out[0] = size_of(&*end) + end[-1];
  out[1] = size_of(&pairs[8].x) + pairs[7].y;
  out[2] = (&in[16])[-1 - 0];
}

template <class T>
struct upper_half {
  __device__ operator T*() const {
    extern __shared__ int dynamic[];
    return reinterpret_cast<T*>(dynamic) + 8;
  }
};
__global__ void shared_through_a_class(const int* in, int* out) {
  extern __shared__ int dynamic[];
  dynamic[0] = 0, dynamic[8] = 0;
  int* upper = upper_half<int>();
  upper[0] = in[5];
  out[0] = dynamic[8];
}

// Structs whose layout is part of the program.

struct measured {
  const int* first;
};
struct overlaid {
  const int* second;
  int count;
};
struct described {
  const int* third;
  int bytes() const { return sizeof(third); }
};
__global__ void layouts(measured a, overlaid b, described c, int* out) {
  out[0] = sizeof(a) + a.first[1];
  out[1] = b.second[b.count];
  out[2] = c.third[2];
}

// Counts that must be 16, though their text says otherwise at the launch.

__global__ void store_last(int* y, int value) { y[15] = value; }
int taken(int* y) {
  cudaDeviceSynchronize();
  return y[15];
}
void halve(int& count) { count /= 2; }

int hidden_by_a_loop() {
  int count = 16, *y;
  cudaMallocManaged(&y, count * sizeof(int));
  for (const int count : {1, 2}) store_last<<<1, 1>>>(y, count);
  return taken(y);
}

int hidden_by_a_parameter() {
  const int count = 16;
  int* y;
  cudaMallocManaged(&y, count * sizeof(int));
  [=](int count) { store_last<<<1, 1>>>(y, count); }(1);
  return taken(y);
}

int changed_before_a_lambda_runs() {
  int count = 16, *y;
  cudaMallocManaged(&y, count * sizeof(int));
  const auto launch = [&] { store_last<<<1, 1>>>(y, 3); };
  count = 1;
  launch();
  return taken(y);
}

int changed_in_the_launch() {
  int count = 16, *y;
  cudaMallocManaged(&y, count * sizeof(int));
  store_last<<<1, --count>>>(y, 4);
  return taken(y);
}

int changed_in_a_later_round() {
  int count = 16, *y;
  cudaMallocManaged(&y, count * sizeof(int));
  for (; count > 4; (halve)(count)) store_last<<<1, 1>>>(y, count);
  return taken(y);
}

int a_formula() {
  int* y;
  cudaMallocManaged(&y, 56 + WIDTH * sizeof(int) - 2);
  store_last<<<1, 1>>>(y, 5);
  return taken(y);
}

int certain() {
  const int count = 16;
  int* y = nullptr;
  cudaMallocManaged(&y, count * sizeof(int));
  store_last<<<1, 1>>>(y, 6);
  return taken(y);
}

// Stores past the end, where a count of 32 would hide that.
int overrun() {
  int count = 16, *y;
  cudaMallocManaged(&y, count * sizeof(int));
  for (const int count : {32}) store_last<<<1, 1>>>(y + 1, count);
  return cudaDeviceSynchronize();
}

void show(const char* name, int* out) {
  std::printf("%s %s:", name, cudaGetErrorName(cudaDeviceSynchronize()));
  for (int i = 0; i < 6; ++i) std::printf(" %d", out[i]), out[i] = 0;
  std::puts("");
}

int main(int count, char**) {
  if (count > 1) return overrun();
  int *in, *out;
  cudaMallocManaged(&in, 16 * sizeof(int));
  cudaMallocManaged(&out, 16 * sizeof(int));
  for (int i = 0; i < 16; ++i) in[i] = i, out[i] = 0;
  macro_bodies<<<1, 1>>>(in, out), show("macro_bodies", out);
  macro_arguments<<<1, 1>>>(in, out), show("macro_arguments", out);
  quoted_and_pasted<<<1, 1>>>(in, out), show("quoted_and_pasted", out);
  other_definitions<<<1, 1>>>(in, out), show("other_definitions", out);
  unbalanced_branches<<<1, 1>>>(in, out), show("unbalanced_branches", out);
  formulas_in_flags<<<1, 1>>>(in, out), show("formulas_in_flags", out);
  extents_that_change<<<1, 1>>>(in, out), show("extents_that_change", out);
  narrow::namesakes<<<1, 1>>>(in, out), show("namesakes", out);
  alias_in_another_scope<<<1, 1>>>(in, out), show("alias_in_another_scope", out);
  deduced<<<1, 1>>>(in, out), show("deduced", out);
  asked_for<<<1, 1>>>(in, out), show("asked_for", out);
  values_of_expressions<<<1, 1>>>(in, out), show("values_of_expressions", out);
  bases<<<1, 1>>>(in, out), show("bases", out);
  qualifiers<<<1, 1>>>(in, out), show("qualifiers", out);
  references<<<1, 1>>>(in, out), show("references", out);
  order<<<1, 1>>>(in, out), show("order", out);
  past_the_end<<<1, 1>>>(in, out), show("past_the_end", out);
  shared_through_a_class<<<1, 1, 64>>>(in, out), show("shared_through_a_class", out);

  measured a;
  overlaid b;
  described c;
  a.first = in;
  b.second = in;
  c.third = in;
  const int three = 3;
  std::memcpy(reinterpret_cast<char*>(&b) + 8, &three, sizeof three);
  out[3] = c.bytes();
  layouts<<<1, 1>>>(a, b, c, out), show("layouts", out);

  std::printf("host: %d\n", from_the_host());
  for (const auto run : {hidden_by_a_loop, hidden_by_a_parameter, changed_before_a_lambda_runs,
                         changed_in_the_launch, changed_in_a_later_round, a_formula, certain}) {
    std::printf("count: %d\n", run());
  }
}
