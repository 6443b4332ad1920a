// The block-sparse example: its tables, its reference, its results and its baseline.
#include "baselines/block_sparse.hpp"

#include "block_sparse_checks.hpp"

using block_sparse::dsd;
using block_sparse::layout;
using block_sparse::sdd;

namespace {

// It has gaps, and empty rows in the middle and at the end.
layout ragged_layout() {
  return layout::where(2, 3, 5, [](int h, int row, int column) {
    return row != h + 1 && (column + row + h) % 3 != 1;
  });
}

template <class Run>
void check_every_shape(Run run) {
  const std::vector<std::pair<layout, block_sparse::shape>> cases{
      {full_layout(1, 1), {1, 64, 64}},  {full_layout(1, 1), {1, 32, 8}},
      {ragged_layout(), {2, 64, 40}},    {ragged_layout(), {3, 32, 72}},
      {full_layout(2, 3), {1, 64, 128}}, {block_sparse::music_layout(500, 64, 48), {2, 64, 64}}};
  for (const auto& [pattern, size] : cases) {
    const problem p(pattern, size);
    run(p);
    check_results(p);
  }
}

}  // namespace

TEST_CASE("the tables are those worked by hand") {
  using ints = std::vector<int>;
  CHECK(dsd_table(full_layout(1, 1), 64) == ints{4, 64, 0, 0, 0, 0, 32, 32, 0, 0});

  const layout l{1, 2, 3, {true, false, true, false, true, false}};
  CHECK(sdd_table(l) == ints{0, 0, 0, 0, 0, 2, 0, 1, 1});
  CHECK(dsd_table(l, 32) == ints{8, 64, 0, 0, 12, 32, 1, 0, 0, 0, 64, 1024, 32, 2, 0, 0});
  CHECK(dsd_table(l, 64) ==
        ints{8, 128, 0, 0, 16, 64, 1, 0, 0, 0, 32, 32, 96, 4064, 32, 32, 64, 2, 32, 32, 0, 0});
}

TEST_CASE("the music layout has the known size at Museformer's three lengths") {
  const auto size_at = [](int tokens) {
    const layout l = block_sparse::music_layout(tokens, 64);
    return numbers{l.rows, l.columns, l.blocks()};
  };
  CHECK(size_at(15360) == numbers{240, 242, 6093});
  CHECK(size_at(10240) == numbers{160, 161, 3732});
  CHECK(size_at(7680) == numbers{120, 121, 2588});
}

TEST_CASE("the reference gives a case worked by hand") {
  const layout right_half{1, 1, 2, {false, true}};
  const std::vector<double> k{9, 9, 9, 9, 5, 6, 7, 8};
  CHECK(reference_sdd(right_half, {1, 2, 2}, {1, 2, 3, 4}, k) == std::vector{17., 23., 39., 53.});
  CHECK(reference_dsd(right_half, {1, 2, 2}, {1, 2, 3, 4}, k) == std::vector{19., 22., 43., 50.});
}

TEST_CASE("the kernels match the reference") {
  check_every_shape([](const problem& p) { p.run(); });
}

TEST_CASE("the baseline matches the reference") {
  check_every_shape([](const problem& p) { baseline::block_sparse::run(p); });
}

TEST_CASE("the kernels are clean and right on the reported layout") {
  const problem p(full_layout(1, 94), {1, 64, 64});
  CHECK(faults_of([&] { p.run(); }).empty());
  check_results(p);
}

TEST_CASE("a stale DSD table is caught by dimension, inside the tensor" * if_checked()) {
  const problem p(full_layout(1, 1), {2, 64, 64});
  const auto fault_with = [&](int entry, int value) {
    std::vector<int> stale = p.lut.to_host();
    stale.at(entry) = value;
    const device_buffer<int> lut(stale);
    return fault_of([&] { dsd(p.s_view(), p.v_view(), {lut.data(), lut.size()}, p.o_view()); });
  };
  const fl::fault of_row = fault_with(2, 1), of_head = fault_with(3, 1);
  CHECK(of_row.name == "o");
  CHECK(of_row.dim == 2);
  CHECK(of_row.index.at(2) == 64);
  CHECK(of_head.name == "v");
  CHECK(of_head.dim == 1);
  CHECK(of_head.count == 2 * 128);
}

TEST_CASE("empty input launches nothing, and an empty sum is zero") {
  CHECK(faults_of([] { problem(full_layout(1, 1), {0, 64, 64}).run(); }).empty());
  CHECK(faults_of([] { problem(full_layout(0, 2), {1, 64, 64}).run(); }).empty());

  const problem no_keys(full_layout(2, 0), {1, 32, 8}), no_features(full_layout(1, 1), {1, 32, 0});
  no_keys.run();
  no_features.run();
  CHECK(example::to_doubles(no_keys.o.to_host()) == std::vector<double>(64 * 8, 0));
  CHECK(example::to_doubles(no_features.s.to_host()) == std::vector<double>(32 * 32, 0));
}

TEST_CASE("shapes that disagree or are not supported are refused") {
  const problem p(full_layout(1, 2), {1, 64, 64});
  const auto refusal = [&](block_sparse::operand k, block_sparse::sparse<__half> s) {
    try {
      sdd(p.q_view(), k, p.table_view(), s);
    } catch (const std::invalid_argument& e) {
      return std::string(e.what());
    }
    return std::string();
  };
  const auto of_k = [&](int first, int tokens, int features, int pitch) {
    return refusal({p.k.data() + first, {1, 1, tokens, features}, {0, 0, pitch, 1}}, p.s_view());
  };
  const auto of_s = [&](int batch, int blocks, int block_size) {
    return refusal(p.k_view(), {p.s.data(), {batch, blocks, block_size, block_size}});
  };
  CHECK(contains(of_k(0, 100, 64, 64), "k has 100 tokens, and needs a multiple of 64"));
  CHECK(contains(of_k(0, 64, 32, 64), "dim 3 of k is 32, and needs to be 64"));
  CHECK(contains(of_k(0, 64, 64, 68), "stride 2 of k is 68"));
  CHECK(contains(of_k(4, 64, 64, 64), "k needs to start on a 16-byte boundary"));
  CHECK(contains(of_s(1, 2, 16), "the block size is 16"));
  CHECK(contains(of_s(1, 1, 64), "dim 0 of table is 2, and needs to be 1"));
  CHECK(contains(of_s(65536, 0, 64), "a grid holds 65535"));

  CHECK_THROWS_WITH_AS(problem(full_layout(1, 1), {1, 64, 12}).run(),
                       doctest::Contains("q has 12 features"), std::invalid_argument);
  CHECK_THROWS_WITH_AS(dsd(p.s_view(), p.v_view(), {p.lut.data(), 12}, p.o_view()),
                       doctest::Contains("lut has 12 entries, and needs 14"),
                       std::invalid_argument);
}

TEST_CASE("blocks beyond the reach of 32-bit offsets are refused when bound") {
  const device_buffer<__half> s(1);
  const auto bind = [&](int blocks) {
    block_sparse::sparse<__half>(s.data(), {8, blocks, 64, 64});
  };
  CHECK_NOTHROW(bind(65536));
  CHECK_THROWS_AS(bind(65537), fl::error);
}
