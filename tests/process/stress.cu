// Scenarios that fill the channel and its texts.
#include <climits>
#include <cmath>
#include <fstream>
#include <iterator>

#include "process/kernels.cuh"
#include "process/scenario.hpp"

#if FAULTLINE_ANY_CHECK && !defined(__CUDA_ARCH__)
#include <faultline/detail/runtime/process/state.hpp>
#endif

namespace {

__global__ void every_kind(fl::ptr<float> p, fl::ptr<int> none, float nan) {
  __shared__ fl::array<int, 6> storage;
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n == 0) p[LLONG_MAX] = 0;
  if (n == 1) fl::load<float2>(p, 1);
  if (n == 2) p[fl::i32{n} * INT_MAX] = 0;
  if (n == 3) none[0] = 0;
  if (n == 4) p[0] = nan, fl::expect_range(p, 0, INFINITY, 0);
  if (n == 5) fl::span<float>(p, 5);
  if (n == 6) FAULTLINE_ASSERT(n < 6, n, nan, ~0ULL);
  if (n == 7) fl::view(storage, "storage")[threadIdx.x] = 0;
  if (n == 8) fl::shared_address<4>(p);
}

// Thread n faults at line n modulo 100 of an imaginary file.
__global__ void many_lines(fl::ptr<int> p) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  fl::store(0, p, {4, {"lines.cu", "many_lines", n % 100 + 1}});
}

// The name and the path are in device memory, as literals are.
__global__ void odd_texts(int* data, const char* text, int line) {
  fl::span<int>(data, 4, text)[{4, {text, text, line}}] = 0;
}

}  // namespace

SCENARIO(kinds) {
  every_kind<<<1, 9>>>(fl::cast<float>(four_ints("p")), nullptr, std::nanf(""));
  cudaDeviceSynchronize();
}

#if FAULTLINE_ANY_CHECK && !defined(__CUDA_ARCH__)
// Bindings that differ only in their note fault in a kernel, and then a view of one on the host.
SCENARIO(notes) {
  const auto noted = [](const char* note) {
    fl::detail::pointer_state state = fl::detail::state_of(four_ints("x"));
    state.binding.table_number = fl::detail::process().bindings.add(
        "x", "notes.cu", 1, fl::detail::type_signature<int>(), note);
    return fl::ptr<int>(state);
  };
  for (const char* note : {"first note", "second note", static_cast<const char*>(nullptr)}) {
    write_at<<<1, 1>>>(noted(note), 4);
    cudaDeviceSynchronize();
    fl::clear_faults();
  }
  try {
    fl::span<float>(fl::cast<float>(noted("first note")), 4)[4] = 0;
  } catch (const fl::error& e) {
    print(e.what());
  }
}
#endif

// A pointer that was moved on the host faults in a kernel, and then another on the host.
SCENARIO(moved) {
  write_at<<<1, 1>>>(four_ints("x") + 3, 1);  // formed for a kernel
  cudaDeviceSynchronize();
  fl::clear_faults();
  const auto end = four_ints("y") + 4;  // formed for the host
  try {
    *end = 0;
  } catch (const fl::error& e) {
    print(e.what());
  }
}

SCENARIO(in_order) {
  for (const char* name : {"c", "a", "b", "a", "c", "a"}) overrun(name);
  cudaDeviceSynchronize();
  for (const fl::fault& f : fl::faults()) print(f.name + ": " + std::to_string(f.count));
}

// Two threads fault and are published. Then three more fault at the same line.
SCENARIO(faults_again) {
  const auto p = four_ints("x");
  for (const int threads : {2, 3}) {
    write_at<<<1, threads>>>(p, 4);
    cudaDeviceSynchronize();
    fl::faults();
  }
  print(fl::to_json(fl::faults().at(0)));
}

SCENARIO(crowd) {
  const auto p = four_ints("x");
  many_lines<<<1, 1>>>(p);
  cudaDeviceSynchronize();
  const long before = resident_kib();
  many_lines<<<4000, 250>>>(p);
  cudaDeviceSynchronize();
  for (const fl::fault& f : fl::faults()) print(fl::to_json(f));
  print(std::to_string(resident_kib() - before));
}

SCENARIO(many_bindings) {
  const auto first = four_ints("first");
  const long before = resident_kib();
  std::string name(200, '-');
  for (int n = 0; n < 10000000; ++n) {
    if (given.at(0) == "new") std::snprintf(name.data(), 20, "%018d", n), name[18] = '-';
    fl::bind(fl::unchecked(first), 4, name);
  }
  print(std::to_string(resident_kib() - before));
  write_at<<<1, 1>>>(first, 4);
  overrun("last");
  cudaDeviceSynchronize();
}

SCENARIO(text_from_file) {
  std::ifstream file(given.at(0), std::ios::binary);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  overrun(text);
  char* on_device = nullptr;
  cudaMalloc(&on_device, text.size() + 1);
  cudaMemcpy(on_device, text.c_str(), text.size() + 1, cudaMemcpyHostToDevice);
  const int line = given.size() > 1 ? std::stoi(given[1]) : 1;
  odd_texts<<<1, 1>>>(fl::unchecked(four_ints("")), on_device, line);
  cudaDeviceSynchronize();
}

SCENARIO(host_fault) {
  int value = 0;
  try {
    fl::bind(&value, 1, "on the host")[1] = 0;
  } catch (const fl::error&) {
    print("caught");
  }
}
