// Real tensors, each bound both as an at::Tensor and through the stable ABI. The oldest PyTorch has
// only the first.
#include <ATen/core/Tensor.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#ifndef FAULTLINE_TEST_OLDEST
#include <torch/csrc/stable/tensor.h>
#endif

#include <faultline/interop/torch.hpp>

// c10 has macros with the names of doctest's.
#undef CHECK
#include "interop/refusals.hpp"

namespace {

at::Tensor ramp(at::IntArrayRef shape, at::ScalarType type = at::kFloat) {
  return at::arange(c10::multiply_integers(shape)).to(type).view(shape);
}

// Calls `use` with `t` as a stable tensor, if this PyTorch has them.
#ifdef FAULTLINE_TEST_OLDEST
static_assert(TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR == 4);
template <class Use>
void as_stable(const at::Tensor& /*t*/, Use /*use*/) {}
#else
template <class Use>
void as_stable(const at::Tensor& t, Use use) {
  // A handle is the address of an at::Tensor, which the stable tensor owns.
  use(torch::stable::Tensor(reinterpret_cast<AtenTensorHandle>(new at::Tensor(t))));
}
#endif

template <class Use>
void as_each_class(const at::Tensor& t, Use use) {
  as_stable(t, use);
  use(t);
}

template <class View, class = void>
constexpr bool has_rank = false;
template <class View>
constexpr bool has_rank<View, std::void_t<decltype(std::declval<View>().rank())>> = true;

// The view of `t`, once the stable ABI has given the same one.
template <class View>
auto view_of(const at::Tensor& t) {
  const auto x = fl::from_torch<View>(t, "x", fl::on_cpu);
  as_stable(t, [&](const auto& stable) {
    const auto y = fl::from_torch<View>(stable, "x", fl::on_cpu);
    if constexpr (has_rank<View>) {
      CHECK(fl::unchecked(x.data()) == fl::unchecked(y.data()));
      for (int d = 0; d < x.rank(); ++d) {
        CHECK(numbers{x.extent(d), x.stride(d)} == numbers{y.extent(d), y.stride(d)});
      }
    } else {
      CHECK(fl::unchecked(x) == fl::unchecked(y));
    }
  });
  return x;
}

template <class View, class... Placement>
fl::fault refuses(const at::Tensor& t, const std::string& reason, Placement... placement) {
  const auto through = [&](const auto& tensor) {
    const auto bind = [&] { fl::from_torch<View>(tensor, "x", placement...); };  // faults
    return refused(bind, "x", t.sizes().vec(), reason);
  };
  as_stable(t, through);
  return through(t);
}

template <class T>
bool takes(at::ScalarType type) {
  return view_of<fl::span<T>>(at::empty({3}, type)).size() == 3;
}

}  // namespace

TEST_CASE("slices, transposes and expanded tensors have PyTorch's elements") {
  const at::Tensor whole = ramp({4, 6});
  for (const at::Tensor& t : {whole, whole.t(), whole.slice(1, 1, 6, 2), whole.slice(0, 2, 4),
                              whole[1].expand({3, 6}), whole.narrow(1, 5, 1)}) {
    const auto x = view_of<fl::strided<const float, 2>>(t);
    REQUIRE(numbers{x.extent(0), x.extent(1)} == t.sizes().vec());
    for (int i = 0; i < t.size(0); ++i) {
      for (int j = 0; j < t.size(1); ++j) CHECK(x(i, j) == t[i][j].item<float>());
    }
  }
  view_of<fl::tensor<float, 2>>(whole.slice(0, 2, 4))(1, 5) = -1;
  CHECK(whole[3][5].item<float>() == -1);
  CHECK(view_of<fl::restrict_ptr<const float>>(whole)[7] == 7);
  CHECK(*view_of<fl::ptr<float>>(whole[2][1]) == 13);
}

TEST_CASE("the bound is the tensor's span, not its element count or its storage" * if_checked()) {
  const at::Tensor qkv = ramp({4, 6});
  const auto k = view_of<fl::strided<float, 2>>(qkv.narrow(1, 2, 2));
  CHECK(k.data()[19] == 21);
  expect(thrown_by([&] { k.data()[20] = 0; }), kind::out_of_bounds, "x", {20}, {20});  // faults
  expect(thrown_by([&] { k(0, 2); }), kind::out_of_bounds, "x", {0, 2}, {4, 2});       // faults
}

TEST_CASE("fl::allow_strides binds a slice as a pointer, bounded by its span") {
  const at::Tensor k = ramp({4, 6}).narrow(1, 2, 2);
  const auto p = fl::from_torch<fl::ptr<float>>(k, "k", fl::allow_strides, fl::on_cpu);
  const auto row = fl::from_torch<fl::ptr<float>>(std::optional(k[1].expand({5, 2})), "row",
                                                  fl::on_cpu, fl::allow_strides);
  CHECK(p[19] == k[3][1].item<float>());
  CHECK(row[1] == 9);
  CHECK(fl::from_torch<fl::ptr<float>>(at::Tensor(), "none", fl::allow_strides) == nullptr);
  if (checked) {
    expect(thrown_by([&] { p[20] = 0; }), kind::out_of_bounds, "k", {20}, {20});   // faults
    expect(thrown_by([&] { row[2] = 0; }), kind::out_of_bounds, "row", {2}, {2});  // faults
  }
  as_each_class(k, [](const auto& tensor) {
    const auto bytes = fl::cast<char>(
        fl::from_torch<fl::ptr<void>>(tensor, "bytes", fl::on_cpu, fl::allow_strides));
    CHECK(*fl::cast<float>(bytes + 76) == 21);
    if (!checked) return;
    expect(thrown_by([&] { bytes[80] = 0; }), kind::out_of_bounds, "bytes", {80}, {80});  // faults
  });

  refuses<fl::ptr<float>>(k, "pass fl::allow_strides", fl::on_cpu);
  k.storage().set_nbytes(87);
  refuses<fl::ptr<float>>(k, "outside its storage of 87 bytes", fl::on_cpu, fl::allow_strides);
}

TEST_CASE("empty tensors, and unused strides, raise no alarm") {
  CHECK(view_of<fl::tensor<float, 2>>(at::empty({0, 5})).extent(1) == 5);
  CHECK(view_of<fl::tensor<float, 2>>(ramp({4, 6}).t().narrow(0, 6, 0)).empty());
  const at::Tensor row = ramp({6}).as_strided({1, 6}, {0, 1});
  CHECK(view_of<fl::tensor<float, 2>>(row)(0, 5) == 5);
  CHECK(view_of<fl::strided<float, 2>>(row)(0, 5) == 5);
}

TEST_CASE("an undefined or missing tensor is absent") {
  CHECK(view_of<fl::ptr<float>>(at::Tensor()) == nullptr);
  const at::Tensor t = ramp({3});
  CHECK(fl::from_torch<fl::span<float>>(std::optional(t), "bias", fl::on_cpu)[2] == 2);
  const auto bias = fl::from_torch<fl::span<float>>(std::optional<at::Tensor>(), "bias");
  CHECK(bias.data() == nullptr);
  if (checked) expect(thrown_by([&] { bias[0]; }), kind::absent, "bias", {0}, {0});  // faults
}

TEST_CASE("a required view takes an empty tensor, and refuses a missing one in every build") {
  using view = fl::span<float, fl::required>;
  CHECK(fl::from_torch<view>(at::empty({0}), "bias", fl::on_cpu).empty());
  const std::optional<at::Tensor> none;
  refused([&] { fl::from_torch<view>(none, "bias"); }, "bias", {}, "no tensor");         // faults
  refused([] { fl::from_torch<view>(at::Tensor(), "bias"); }, "bias", {}, "no tensor");  // faults
}

TEST_CASE("each dtype has its element types") {
  CHECK(takes<bool>(at::kBool));
  CHECK(takes<std::uint8_t>(at::kByte));
  CHECK(takes<std::int8_t>(at::kChar));
  CHECK(takes<std::uint16_t>(at::kUInt16));
  CHECK(takes<int>(at::kInt));
  CHECK(takes<long long>(at::kLong));
  CHECK(takes<double>(at::kDouble));
  CHECK(takes<at::Half>(at::kHalf));
  CHECK(takes<__half>(at::kHalf));
  CHECK(takes<at::BFloat16>(at::kBFloat16));
  CHECK(takes<__nv_bfloat16>(at::kBFloat16));
  CHECK(takes<at::Float8_e4m3fn>(at::kFloat8_e4m3fn));
  CHECK(takes<c10::complex<float>>(at::kComplexFloat));
  refuses<fl::ptr<__half>>(ramp({3}, at::kBFloat16), "Expected float16, got bfloat16");
}

TEST_CASE("real bug: a slice of a fused projection is treated as dense") {
  const at::Tensor q = at::empty({4, 6144}, at::kHalf).narrow(1, 0, 4096);
  const char* reason = "Shape [4, 4096] with strides (6144, 1) is not contiguous";
  refuses<fl::ptr<const at::Half>>(q, reason, fl::on_cpu);
  refuses<fl::tensor<const at::Half, 2>>(q, reason, fl::on_cpu);
}

TEST_CASE("real bug: a broadcast gradient is read as dense") {
  const at::Tensor g = ramp({1}).expand({2, 4096, 2});
  refuses<fl::ptr<const float>>(g, "it has 16384 elements, and 1 in memory", fl::on_cpu);
}

TEST_CASE("real bug: a write through an expanded view") {
  const at::Tensor out = ramp({1}).expand({10});
  const char* reason = "It is writable, but dim 0 has extent 10 and stride 0";
  CHECK(refuses<fl::strided<float, 1>>(out, reason, fl::on_cpu).dim == 0);
}

TEST_CASE("real bug: an int64 index tensor is read as int32") {
  refuses<fl::ptr<const int>>(ramp({3}, at::kLong), "Expected int32, got int64", fl::on_cpu);
}

TEST_CASE("real bug: a CPU tensor is given to a kernel") {
  refuses<fl::ptr<float>>(ramp({8}), "It is in host memory, and a kernel needs it on cuda:0");
}

TEST_CASE("real bug: a launch on the wrong GPU") {
  float never_touched[256];
  const at::Device second(at::kCUDA, 1);
  const at::Tensor x =
      at::for_blob(never_touched, {256}).target_device(second).options(second).make_tensor();
  const char* reason = "It is on cuda:1, but the current device is cuda:0";
  CHECK(refuses<fl::span<float>>(x, reason).space == fl::memory_space::global);
  CHECK(fl::from_torch<fl::span<float>>(x, "x", fl::on_any_device).size() == 256);

  int devices = 0;
  fl::check(cudaGetDeviceCount(&devices));
  if (devices < 2) return;
  fl::check(cudaSetDevice(1));
  CHECK(fl::from_torch<fl::span<float>>(x, "x").size() == 256);
  fl::check(cudaSetDevice(0));
}

TEST_CASE("a tensor must lie within its storage") {
  const at::Tensor t = ramp({4, 6});
  t.storage().set_nbytes(95);
  refuses<fl::ptr<float>>(t, "reaches outside its storage of 95 bytes", fl::on_cpu);
  refuses<fl::ptr<void>>(t, "reaches outside its storage of 95 bytes", fl::on_cpu);

  const at::Tensor sharded = ramp({4, 6}).slice(0, 2, 4);  // As FSDP frees a parameter.
  sharded.storage().unsafeGetStorageImpl()->set_data_ptr_noswap({nullptr, at::kCPU});
  sharded.storage().set_nbytes(0);
  refuses<fl::tensor<float, 2>>(sharded, "at offset 12 reaches outside its storage", fl::on_cpu);
}

TEST_CASE("the wrong rank, a misaligned base and a tensor with no memory are refused") {
  refuses<fl::tensor<float, 3>>(ramp({4, 6}), "Expected rank 3, got rank 2", fl::on_cpu);
  alignas(4) char bytes[16];
  refuses<fl::span<float>>(at::from_blob(bytes + 1, {3}), "1 modulo 4", fl::on_cpu);
  refuses<fl::span<float>>(at::empty({3}, at::kMeta), "and must be on cuda:0");
}

TEST_CASE("a tensor whose memory is not its values is refused") {
  const auto bind = [](const auto& t) {
    return [&t] { fl::from_torch<fl::ptr<const void>>(t, "x", fl::on_cpu); };  // faults
  };
  as_each_class(ramp({3}).to_sparse(), [&](const auto& t) { refused(bind(t), "x", {}, "sparse"); });
  refused(bind(ramp({3}, at::kComplexFloat).conj()), "x", {}, "resolve_conj");
  refused(bind(ramp({3})._neg_view()), "x", {}, "resolve_neg");
}

TEST_CASE("fl::like_data_ptr takes every tensor that data_ptr does") {
  const at::Tensor freed = ramp({3}).clone();
  freed.storage().set_data_ptr_noswap({});
  freed.storage().set_nbytes(0);
  for (const at::Tensor& t : {ramp({3}), ramp({4, 6}).t(), ramp({3})._neg_view(), ramp({0}),
                              ramp({3}, at::kComplexFloat).conj(), freed}) {
    const void* const raw = t.storage().data();
    const auto p = fl::from_torch<fl::ptr<const void>>(t, "x", fl::like_data_ptr);
    CHECK(fl::unchecked(p) == (t.numel() != 0 ? raw : nullptr));
  }
}

TEST_CASE("only a writable view makes a copy-on-write tensor copy") {
  const at::Tensor original = ramp({3});
  const at::Tensor lazy = original._lazy_clone();
  CHECK(fl::unchecked(view_of<fl::ptr<const float>>(lazy)) == original.const_data_ptr());
  view_of<fl::ptr<float>>(lazy)[1] = 9;
  CHECK(original[1].item<float>() == 1);
}
