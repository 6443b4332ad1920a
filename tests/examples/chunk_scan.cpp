// The chunk scan example: its reference, its results and its baseline.
#include "baselines/chunk_scan.hpp"

#include "chunk_scan_checks.hpp"

using chunk_scan::skip;

namespace {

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

TEST_CASE("the kernels match the reference with every tile") {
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

TEST_CASE("the baseline matches the reference with every tile") {
  namespace raw = baseline::chunk_scan;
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

TEST_CASE("the cumulative sum is right at 115713 tokens") {
  const long_sequence s(115713);
  s.run();
  s.check();
}

TEST_CASE("every kernel is right beyond 32-bit offsets") {
  const problem p({1, 40, 2, 4, 1, 4, 16}, {skip::per_channel, true, 1 << 26});
  p.run();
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
