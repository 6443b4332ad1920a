// Random inputs on the device, cut from one projection as Mamba-2 cuts them, with room for every
// result.
#pragma once

#include "chunk_scan/chunk_scan.hpp"
#include "chunk_scan/reference.hpp"
#include "common/device_buffer.hpp"
#include "common/numbers.hpp"

namespace chunk_scan {

enum class skip : unsigned char { per_channel, per_head, absent };

struct variant {
  skip D = skip::per_channel;
  bool gated = true;
  int token_stride = 0;  // The projection's width, where that is more than its contents need.
};

inline constexpr float largest_step = 0.1F, fastest_rate = 16;

template <class... Extent>
std::size_t count(Extent... extents) {
  return (std::size_t{1} * ... * static_cast<std::size_t>(extents));
}

// Random inputs, in the ranges with which Mamba-2 is initialised.
inline host_inputs<float> random_inputs(const shape& s, const variant& v, unsigned seed) {
  std::mt19937 random(seed);
  const auto draw = [&](std::size_t n, float low = -1, float high = 1) {
    return example::uniform(random, n, low, high);
  };
  const std::size_t channels = count(s.B, s.L, s.H, s.P);
  const std::size_t groups = count(s.B, s.L, s.G, s.S);
  return {draw(channels),
          draw(groups),
          draw(groups),
          draw(count(s.B, s.L, s.H), 0.001F, largest_step),
          draw(s.H, -fastest_rate, -1),
          draw(v.D == skip::absent ? 0 : count(s.H, v.D == skip::per_head ? 1 : s.P)),
          draw(v.gated ? channels : 0, -3, 3),
          draw(channels)};
}

inline host_inputs<double> widened(const host_inputs<float>& in) {
  const auto wide = [](const auto& v) { return std::vector<double>(v.begin(), v.end()); };
  return {wide(in.x), wide(in.Bm), wide(in.Cm), wide(in.step),
          wide(in.A), wide(in.D),  wide(in.z),  wide(in.dout)};
}

// Where each input starts in a token's row of the projection.
struct row_layout {
  int z = 0, x, Bm, Cm, step, width;

  explicit row_layout(const shape& s)
      : x(s.H * s.P),
        Bm(2 * x),
        Cm(Bm + s.G * s.S),
        step(Cm + s.G * s.S),
        width(step + ceil_div(s.H, 4) * 4) {}
};

// The step's columns of a projection whose tokens are `stride` floats apart.
inline auto bind_step(const float* first, int B, int L, int H, int stride) {
  using view = fl::strided<const float, 3>;
  return view(first, {B, L, H}, {count(L, stride), stride, 1}, "step");
}

struct problem {
  using buffer = example::device_buffer<float>;

  explicit problem(const shape& s, const variant& v = {})
      : size(usable(s)),
        stride(std::max(v.token_stride, columns.width)),
        host(random_inputs(s, v, 1)) {
    upload_projection();
  }

  shape size;
  row_layout columns{size};
  int nc = ceil_div(size.L, size.Q), height = ceil_div(size.Q, part_rows), stride;
  host_inputs<float> host;
  buffer projection{count(size.B, size.L, stride)}, A{host.A}, D{host.D}, dout{host.dout};
  buffer dt{count(size.B, size.H, nc, size.Q)}, cum{dt.size()}, ddA{dt.size()};
  buffer CB{count(size.B, nc, size.G, size.Q, size.Q)}, part{dt.size() * height};
  buffer prev{count(size.B, nc, size.H, size.P, size.S)}, out{dout.size()};

  int2 D_strides() const { return D.size() == A.size() ? int2{1, 0} : int2{size.P, 1}; }

  inputs in() const {
    const auto [B, L, H, P, G, S, Q] = size;
    return {cut(columns.x, H, P, "x"),
            cut(columns.Bm, G, S, "Bm"),
            cut(columns.Cm, G, S, "Cm"),
            bind_step(column(columns.step), B, L, H, stride),
            {A.data(), {H}, "A"},
            {D.data(), {H, P}, {D_strides().x, D_strides().y}, "D"},
            host.z.empty() ? sequence<const float>{} : cut(columns.z, H, P, "z")};
  }

  workspace saved() const {
    const auto [B, L, H, P, G, S, Q] = size;
    return {by_chunk(dt, "dt"),
            by_chunk(cum, "cum"),
            {CB.data(), {B, nc, G, Q, Q}, "CB"},
            {prev.data(), {B, nc, H, P, S}, "prev"}};
  }

  fl::tensor<float, 4> by_token(const buffer& b, const char* name) const {
    return {b.data(), {size.B, size.L, size.H, size.P}, name};
  }

  packed<float, 4> by_chunk(const buffer& b, const char* name) const {
    return {b.data(), {size.B, size.H, nc, size.Q}, name};
  }

  void run_forward(cudaStream_t on = nullptr) const {
    forward(in(), saved(), by_token(out, "out"), on);
  }

  void run_backward(tiling tile = tiling::t64x64, cudaStream_t on = nullptr) const {
    const packed<float, 5> parts(part.data(), {size.B, size.H, nc, height, size.Q}, "part");
    backward_decay(in(), saved(), by_token(dout, "dout"), parts, by_chunk(ddA, "ddA"), tile, on);
  }

  void run(tiling tile = tiling::t64x64, cudaStream_t on = nullptr) const {
    run_forward(on);
    run_backward(tile, on);
  }

  host_results<float> results() const { return {out.to_host(), ddA.to_host()}; }
  host_results<double> expected() const { return reference(size, widened(host)); }

  // Rounding in sums of P, S and Q terms, plus that of an exponent as large as the largest cum.
  double tolerance() const {
    const double largest_cum = double{largest_step} * fastest_rate * size.Q;
    return std::numeric_limits<float>::epsilon() * (size.P + size.S + size.Q + largest_cum);
  }

 private:
  static shape usable(const shape& s) {
    if (s.Q < 1) throw std::invalid_argument("a chunk needs at least 1 token");
    if (count(s.H, s.P + 1LL) + count(s.G, s.S) >= 1U << 29) {
      throw std::invalid_argument("the heads and groups of one token need 2^29 floats or more");
    }
    return s;
  }

  const float* column(int first) const {
    return projection.size() == 0 ? nullptr : projection.data() + first;
  }

  sequence<const float> cut(int first, int heads, int width, const char* name) const {
    return {column(first),
            {size.B, size.L, heads, width},
            {count(size.L, stride), stride, width, 1},
            name};
  }

  // Copies the inputs to the device. A very wide projection's unused columns are not written.
  void upload_projection() const {
    const std::size_t tokens = count(size.B, size.L);
    const std::size_t width = columns.width;
    std::vector<float> dense(tokens * width);
    const auto place = [&](const std::vector<float>& values, int first) {
      for (std::size_t t = 0; t < tokens; ++t) {
        const std::size_t n = values.size() / tokens;
        std::copy_n(values.data() + t * n, n, dense.data() + t * width + first);
      }
    };
    place(host.z, columns.z), place(host.x, columns.x), place(host.step, columns.step);
    place(host.Bm, columns.Bm), place(host.Cm, columns.Cm);

    const std::size_t at_once = stride == columns.width ? tokens : 1;
    for (std::size_t t = 0; t < tokens; t += at_once) {
      fl::check(cudaMemcpy(projection.data() + t * stride, dense.data() + t * width,
                           at_once * width * sizeof(float), cudaMemcpyHostToDevice));
    }
  }
};

}  // namespace chunk_scan
