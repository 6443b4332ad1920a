// The chunk scan example: its reference, its results, its twin, and each trigger of its bugs.
#include "twins/chunk_scan.hpp"

#include "chunk_scan/problem.hpp"
#include "support/device.hpp"

using chunk_scan::bug;
using chunk_scan::problem;
using chunk_scan::skip;
using chunk_scan::tiling;
using example::relative_error;

namespace {

constexpr tiling tilings[] = {tiling::t64x64, tiling::t64x32, tiling::t32x64, tiling::t32x128,
                              tiling::t64x128};

// B, L, H, P, G, S, Q
constexpr std::pair<chunk_scan::shape, chunk_scan::variant> cases[]{
    {{1, 1, 1, 4, 1, 4, 1}, {}},
    {{1, 5, 1, 4, 1, 4, 64}, {skip::absent, false}},
    {{2, 128, 2, 64, 1, 64, 64}, {skip::per_head, false}},
    {{2, 75, 6, 12, 2, 20, 34}, {skip::absent, true, 1000}},
    {{1, 20, 11, 4, 1, 4, 7}, {}},
    {{1, 150, 1, 68, 1, 132, 70}, {}},
    {{1, 300, 1, 16, 1, 8, 256}, {skip::per_head, true}}};

// So that one run's results cannot pass for the next one's.
void spoil_gradient(const problem& p) {
  fl::check(cudaMemset(p.part.data(), 0xFF, p.part.size() * sizeof(float)));
  fl::check(cudaMemset(p.ddA.data(), 0xFF, p.ddA.size() * sizeof(float)));
}

void check_results(const problem& p) {
  const auto actual = p.results();
  const auto expected = p.expected();
  CHECK(relative_error(actual.out, expected.out) <= p.tolerance());
  CHECK(relative_error(actual.ddA, expected.ddA) <= p.tolerance());
}

chunk_scan::shape one_chunk(int Q) { return {1, Q, 1, 4, 1, 4, Q}; }

fl::fault zero_fill_fault(const chunk_scan::shape& s, tiling tile) {
  const problem p(s);
  fl::fault f = fault_of([&] { p.run(tile, bug::zero_fill); });
  REQUIRE(f.index.size() == 5);
  expect(f, kind::out_of_bounds, "part", f.index, {s.B, s.H, p.nc, p.height, s.Q},
         "cursor + lane + 1) = sum");
  CHECK(f.dim == 4);
  CHECK(f.access != fl::access_kind::read);
  CHECK(contains(f.function, "decay_gradient_kernel"));
  return f;
}

bool within(std::int64_t n, int low, int high) { return low <= n && n <= high; }

// One head's step in a projection of 18560 columns, of which only the last chunks are written.
struct long_sequence {
  static constexpr int stride = 18560, Q = 256, written = Q + 1;

  int L, nc = chunk_scan::ceil_div(L, Q);
  device_buffer<float> projection{chunk_scan::count(L, stride)}, A{std::vector{-2.F}};
  device_buffer<float> dt{chunk_scan::count(nc, Q)}, cum{dt.size()};

  // Small multiples of a power of two, whose sums are exact.
  static float step_at(int t) { return static_cast<float>(1 + t % 7) / 128; }

  explicit long_sequence(int tokens) : L(tokens) {
    fl::check(cudaMemset(projection.data(), 0, projection.size() * sizeof(float)));
    for (int t = L - written; t < L; ++t) {
      const float step = step_at(t);
      fl::check(cudaMemcpy(projection.data() + chunk_scan::count(t, stride), &step, sizeof step,
                           cudaMemcpyHostToDevice));
    }
  }

  void run(bug which) const {
    chunk_scan::cumulative_sum({projection.data(), {1, L, 1}, {0, stride, 1}, "step"},
                               {A.data(), {1}, "A"}, {dt.data(), {1, 1, nc, Q}, "dt"},
                               {cum.data(), {1, 1, nc, Q}, "cum"}, which);
  }

  void check() const {
    std::vector<float> steps(dt.size());
    std::vector<float> sums(dt.size());
    for (int t = L - written; t < nc * Q; ++t) {
      steps[t] = t < L ? step_at(t) : 0;
      sums[t] = (t % Q == 0 ? 0 : sums[t - 1]) - 2 * steps[t];
    }
    CHECK(relative_error(dt.to_host(), steps) == 0);
    CHECK(relative_error(cum.to_host(), sums) == 0);
  }
};

template <class Body>
void check_refused(Body body, const char* reason) {
  CHECK_THROWS_WITH_AS(body(), doctest::Contains(reason), std::invalid_argument);
}

}  // namespace

TEST_CASE("the reference gives a case worked by hand") {
  // The state halves at each token: it is 4, 2 + 10, and 6 + 6.
  const chunk_scan::host_inputs<double> in{{4, 5, 6},        {1, 2, 1}, {1, 2, 3}, {1, 1, 1},
                                           {-std::log(2.0)}, {10},      {},        {1, 1, 1}};
  const auto results = chunk_scan::reference({1, 3, 1, 1, 1, 1, 2}, in);
  CHECK(relative_error(results.out, std::vector{4. + 40, 24. + 50, 36. + 60}) < 1e-15);
  CHECK(relative_error(results.ddA, std::vector{0., 2. * 2, 0., 0.}) < 1e-15);
}

TEST_CASE("the reference's gradient agrees with finite differences") {
  const chunk_scan::shape s{1, 7, 4, 3, 2, 5, 7};
  const auto in = widened(chunk_scan::random_inputs(s, {skip::absent, false}, 7));

  // Moves one step * A, and keeps step * x where it was.
  const auto loss = [&](int t, int h, double change) {
    auto moved = in;
    const int at = t * s.H + h;
    moved.step[at] += change / in.A[h];
    for (int p = 0; p < s.P; ++p) moved.x[at * s.P + p] *= in.step[at] / moved.step[at];
    const auto out = chunk_scan::reference(s, moved).out;
    return std::inner_product(out.begin(), out.end(), in.dout.begin(), 0.0);
  };
  std::vector<double> slopes;
  for (int h = 0; h < s.H; ++h) {
    for (int t = 0; t < s.L; ++t) slopes.push_back((loss(t, h, 1e-5) - loss(t, h, -1e-5)) / 2e-5);
  }
  CHECK(relative_error(chunk_scan::reference(s, in).ddA, slopes) < 1e-8);
}

TEST_CASE("the fixed kernels match the reference with every tile") {
  for (const auto& entry : cases) {
    CAPTURE(entry.first.L);
    const problem p(entry.first, entry.second);
    p.run_forward();
    for (const tiling tile : tilings) {
      CAPTURE(tile);
      spoil_gradient(p);
      p.run_backward(tile);
      check_results(p);
    }
  }
}

TEST_CASE("the twin matches the reference with every tile") {
  namespace raw = twin::chunk_scan;
  for (const auto& entry : cases) {
    CAPTURE(entry.first.L);
    const problem p(entry.first, entry.second);
    const raw::arguments a(p);
    raw::forward(a.in, a.saved, a.out);
    for (const auto backward :
         {raw::backward_decay<64, 64>, raw::backward_decay<64, 32>, raw::backward_decay<32, 64>,
          raw::backward_decay<32, 128>, raw::backward_decay<64, 128>}) {
      spoil_gradient(p);
      backward(a.in, a.saved, a.dout, p.part.data(), p.ddA.data(), nullptr);
      check_results(p);
    }
  }
}

TEST_CASE("the smallest faulty zero fill makes one stray store" * if_checked()) {
  const fl::fault f = zero_fill_fault(one_chunk(34), tiling::t32x64);
  CHECK(f.index == numbers{0, 0, 0, 0, 65});
  CHECK(f.count == 1);
  CHECK(zero_fill_fault(one_chunk(34), tiling::t32x128).index == numbers{0, 0, 0, 0, 129});
}

TEST_CASE("VMamba's chunk size makes 31 stray stores in each slab" * if_checked()) {
  const fl::fault f = zero_fill_fault({2, 100, 3, 4, 1, 4, 64}, tiling::t32x128);
  CHECK(f.index[3] == 0);
  CHECK(within(f.index[4], 129, 159));
  CHECK(f.count == 2 * 3 * 2 * 31);
}

TEST_CASE("a stray store is reported although it lands inside the tensor" * if_checked()) {
  const fl::fault f = zero_fill_fault(one_chunk(64), tiling::t32x64);
  CHECK(f.index[3] == 0);
  CHECK(within(f.index[4], 65, 95));
  CHECK(f.index[4] < f.extents[3] * f.extents[4]);
  CHECK(f.count == 31);
}

TEST_CASE("without checks that store raises no error" * doctest::skip(checked)) {
  const problem p(one_chunk(64));
  p.run(tiling::t32x64, bug::zero_fill);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("longer chunks overrun their rows with every wide tile" * if_checked()) {
  struct trigger {
    int Q;
    tiling tile;
    int furthest;
  };
  for (const trigger t : {trigger{128, tiling::t32x64, 159}, trigger{128, tiling::t32x128, 223},
                          trigger{128, tiling::t64x128, 191}, trigger{256, tiling::t32x64, 287},
                          trigger{256, tiling::t32x128, 351}, trigger{256, tiling::t64x128, 319}}) {
    CAPTURE(t.furthest);
    CHECK(within(zero_fill_fault(one_chunk(t.Q), t.tile).index[4], t.Q, t.furthest));
  }
}

TEST_CASE("the faulty zero fill is clean and right for narrow tiles and for short chunks") {
  const auto control = [](int Q, tiling tile) {
    CAPTURE(Q);
    CAPTURE(tile);
    const problem p(one_chunk(Q));
    CHECK(faults_of([&] { p.run(tile, bug::zero_fill); }).empty());
    check_results(p);
  };
  for (const int Q : {34, 64, 128, 256}) control(Q, tiling::t64x64), control(Q, tiling::t64x32);
  for (const tiling tile : tilings) control(32, tile), control(33, tile);
}

TEST_CASE("32-bit offsets are refused at binding for 115713 tokens, in every build") {
  const fl::fault f = thrown_by([] { long_sequence(115713).run(bug::narrow_binding); });
  INFO(fl::to_string(f));
  CHECK(f.kind == kind::bad_binding);
  CHECK(f.name == "step");
  CHECK(f.extents == numbers{1, 115713, 1});
  CHECK(contains(f.message, "2147614720"));
}

TEST_CASE("a 32-bit token offset wraps at 115713 tokens" * if_checked()) {
  const long_sequence s(115713);
  const fl::fault f = fault_of([&] { s.run(bug::token_offset); });
  expect(f, kind::offset_overflow, "", {}, {}, "Wide{first} * s.token");
  CHECK(f.operands == std::vector<fl::number>{std::int64_t{115712}, std::int64_t{18560}});
  CHECK(f.value == fl::number{std::int64_t{-2147352576}});
  CHECK(f.block[0] == 452);
}

TEST_CASE("a 32-bit token offset is clean and right at 115712 tokens") {
  const long_sequence s(115712);
  CHECK(faults_of([&] { s.run(bug::token_offset); }).empty());
  s.check();
}

TEST_CASE("the fixed cumulative sum is right at 115713 tokens") {
  const long_sequence s(115713);
  s.run(bug::none);
  s.check();
}

TEST_CASE("every fixed kernel is right beyond 32-bit offsets") {
  const problem p({1, 40, 2, 4, 1, 4, 16}, {skip::per_channel, true, 1 << 26});
  p.run();
  check_results(p);
}

TEST_CASE("32-bit offsets are accepted where they fit") {
  const problem p(one_chunk(8));
  p.run(tiling::t64x64, bug::narrow_binding);
  check_results(p);
}

TEST_CASE("empty input launches nothing") {
  CHECK_NOTHROW(problem({0, 5, 1, 4, 1, 4, 8}).run());
  CHECK_NOTHROW(problem({1, 0, 1, 4, 1, 4, 8}).run());
  CHECK_NOTHROW(problem({1, 5, 0, 4, 1, 4, 8}).run());
}

TEST_CASE("unsupported sizes are refused") {
  check_refused([] { problem({1, 4, 1, 6, 1, 4, 4}).run(); }, "positive multiples of 4");
  check_refused([] { problem({1, 4, 3, 4, 2, 4, 4}).run(); }, "3 heads do not divide into 2");
  check_refused([] { problem({65536, 1, 1, 4, 1, 4, 1}).run(); }, "batch size is 65536");
  check_refused([] { problem({1, 1, 65536, 4, 1, 4, 1}).run(); }, "number of heads is 65536");
}

TEST_CASE("unsupported layouts are refused") {
  const problem p(one_chunk(4));
  const auto with_out = [&](const chunk_scan::sequence<float>& out) {
    return [&p, out] { chunk_scan::forward(p.in(), p.saved(), out); };
  };
  float* const data = p.out.data();
  check_refused(with_out({data, {1, 3, 1, 4}, {0, 4, 4, 1}}),
                "out has shape [1, 3, 1, 4], and needs [1, 4, 1, 4]");
  check_refused(with_out({data, {1, 4, 1, 4}, {0, 1, 1, 4}}), "last stride of 4");
  check_refused(with_out({data, {1, 4, 1, 4}, {0, 6, 4, 1}}), "multiples of 4");
  check_refused(with_out({data + 1, {1, 4, 1, 4}, {0, 4, 4, 1}}),
                "out needs to start on a 16-byte boundary");
  check_refused(with_out({data, {1, 4, 1, 4}, {0, 1 << 30, 4, 1}}), "within a chunk of out");
}
