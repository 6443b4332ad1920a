// CuTe tensors over checked pointers: their results, and the lines of their faults.
#include <faultline/interop/cute.hpp>

#include "support/device.hpp"

namespace {

using cute::_;
using cute::_1;
using cute::_2;
using cute::_4;
using cute::_8;
using cute::Layout;
using cute::LayoutRight;
using cute::Shape;

__global__ void number_rows(fl::ptr<float> p, int rows) {
  const auto x =
      make_tensor(cute::make_gmem_ptr(p), make_layout(make_shape(rows, _8{}), LayoutRight{}));
  const auto tile = local_tile(x, Shape<_4, _8>{}, cute::make_coord(blockIdx.x, 0));
  tile(threadIdx.x, 7) = static_cast<float>(blockIdx.x);  // faults
}

__global__ void clear_columns(fl::ptr<void> p) {
  auto x = make_tensor(cute::make_gmem_ptr<float>(p), Layout<Shape<_4, _8>>{});  // faults
  auto mine = local_partition(x, Layout<Shape<_1, _8>>{}, threadIdx.x);
  clear(mine);
}

// Copies tiles of 8 x 8 through shared memory, four floats at a time.
template <class Instruction>
__global__ void copy_tiles(fl::ptr<const float> in, fl::ptr<float> out, int tiles) {
  const auto layout = make_layout(make_shape(_8{}, _8{}, tiles));
  const auto from = make_tensor(cute::make_gmem_ptr(in), layout);
  auto to = cute::make_tensor(out, layout);
  auto staged = make_tensor(cute::make_smem_ptr(fl::dynamic_shared<float>(0, fl::rest, "staged")),
                            composition(cute::Swizzle<1, 2, 3>{}, Layout<Shape<_8, _8>>{}));
  const auto copier = make_tiled_copy(cute::Copy_Atom<Instruction, float>{},
                                      Layout<Shape<_2, _8>>{}, Layout<Shape<_4, _1>>{});
  const auto thread = copier.get_slice(threadIdx.x);
  const auto loaded = thread.partition_S(from);
  auto stored = thread.partition_D(to);
  auto mine = thread.partition_D(staged);
  for (int k = 0; k < tiles; ++k) {
    copy(copier, loaded(_, _, _, k), mine(_, _, _));  // loads
    cute::cp_async_fence();
    cute::cp_async_wait<0>();
    copy(mine, stored(_, _, _, k));  // stores
  }
}

__global__ void copy_or_zero(fl::ptr<const float> in, fl::ptr<float> out, int valid) {
  alignas(16) __shared__ fl::array<float, 16> staged;
  const auto from = make_tensor(cute::make_gmem_ptr(in + 4 * threadIdx.x), Layout<_4>{});  // faults
  auto to = make_tensor(cute::make_smem_ptr(staged + 4 * threadIdx.x), Layout<_4>{});
  const cute::Copy_Atom<cute::SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<cute::uint128_t>, float> atom;
  copy(atom.with(static_cast<int>(threadIdx.x) < valid), from, to);
  cute::cp_async_fence();
  cute::cp_async_wait<0>();
  out[threadIdx.x] = to(3);
}

}  // namespace

TEST_CASE("an element of a tile, and a partition") {
  const device_buffer<float> data(std::vector<float>(64, 9));
  CHECK(faults_of([&] { number_rows<<<2, 4>>>(bound(data, "x"), 8); }).empty());
  CHECK(faults_of([&] { clear_columns<<<1, 2>>>(bound(data, "x")); }).empty());
  const std::vector<float> found = data.to_host();
  CHECK((found[7] == 0 && found[8] == 9 && found[31] == 0 && found[63] == 1));
  if (!checked) return;
  fl::fault f = fault_of([&] { number_rows<<<2, 4>>>(fl::bind(data.data(), 56, "x"), 7); });
  CHECK(expect(f, kind::out_of_bounds, "x", {63}, {56}).function == "number_rows");
  f = fault_of([&] { clear_columns<<<1, 8>>>(fl::bind(data.data(), 31, "x")); });
  expect(f, kind::out_of_bounds, "x", {31}, {31});
}

TEST_CASE_TEMPLATE("a tiled copy of vectors", Instruction, cute::UniversalCopy<cute::uint128_t>,
                   cute::SM80_CP_ASYNC_CACHEALWAYS<cute::uint128_t>) {
  const device_buffer<float> in(ramp<float>(132)), out(128);
  const auto copying = [&](int first, int in_count, int out_count, std::size_t shared_bytes = 256) {
    const auto from = fl::bind(in.data() + first, in_count, "in");
    const auto to = fl::bind(out.data(), out_count, "out");
    return [=] { copy_tiles<Instruction><<<1, 16, shared_bytes>>>(from, to, 2); };
  };
  CHECK(faults_of(copying(0, 128, 128)).empty());
  CHECK(out.to_host() == ramp<float>(128));
  if (!checked) return;
  CHECK(expect(fault_of(copying(0, 127, 128)), kind::out_of_bounds, "in", {124}, {127}, "// loads")
            .width == 16);
  expect(fault_of(copying(0, 128, 124)), kind::out_of_bounds, "out", {124}, {124}, "// stores");
  const fl::fault misaligned = fault_of(copying(1, 128, 128));
  CHECK((misaligned.kind == kind::misaligned && contains(source_of(misaligned), "// loads")));
  expect(fault_of(copying(0, 128, 128, 240)), kind::out_of_bounds, "staged", {60}, {60},
         "// loads");
}

TEST_CASE("a copy that fills with zeros checks only what it reads") {
  const device_buffer<float> in(ramp<float>(8)), out(4);
  const auto copying = [&](int valid) {
    return [&, valid] { copy_or_zero<<<1, 4>>>(bound(in, "in"), bound(out, "out"), valid); };
  };
  CHECK(faults_of(copying(2)).empty());
  CHECK(out.to_host() == std::vector<float>{3, 7, 0, 0});
  if (checked) expect(fault_of(copying(3)), kind::out_of_bounds, "in", {8}, {8});
}
