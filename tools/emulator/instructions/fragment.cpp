// Moves matrices between a warp's registers and doubles, and multiplies them.
#include "instructions/fragment.hpp"

#include <algorithm>
#include <cmath>

#include "instructions/float_format.hpp"

namespace emulator {
namespace {

// The other type that may be multiplied by this one, or the same if there is none.
const type& partner_of(const type& element) {
  constexpr std::string_view pairs[][2] = {{".s8", ".u8"}, {".s4", ".u4"}, {".e4m3", ".e5m2"}};
  for (const auto& pair : pairs) {
    if (element.name == pair[0]) return *find_instruction_type(pair[1]);
    if (element.name == pair[1]) return *find_instruction_type(pair[0]);
  }
  return *find_instruction_type(element.name);
}

u32 elements_per_register(const type& element) { return std::max(1U, 32 / stored_bits(element)); }

// Where element e of a lane lies in a matrix that is stored row by row.
u32 index_in_matrix(const fragment& f, u32 lane, u32 e) {
  const u32 tile = e / f.run;
  const u32 tiles_down = f.rows / 8;
  const u32 row = tile % tiles_down * 8 + lane / 4;
  const u32 column = (tile / tiles_down * 4 + lane % 4) * f.run + e % f.run;
  return row * f.columns + column;
}

u64 bits_of_sum(double sum, const type& element, bool clamp) {
  if (element.is_float()) return pack(sum, element);
  const s64 whole = static_cast<s64>(sum);
  return static_cast<u64>(clamp ? std::clamp<s64>(whole, INT32_MIN, INT32_MAX) : whole);
}

}  // namespace

void take_factor_types(decoder& d, std::string_view allowed) {
  const type& first = d.take_type(allowed);
  const type& second = d.take_type(join({first.name, " ", partner_of(first).name}));
  d.out().source_type = &first;
  d.out().offset = second.name != first.name;
}

const type& second_factor_type(const instruction& i) {
  return i.offset ? partner_of(*i.source_type) : *i.source_type;
}

u32 stored_bits(const type& element) {
  return element.bits == tf32_format.bits ? 32 : element.bits;
}

double element_value(u64 bits, const type& element) {
  bits = (bits >> (stored_bits(element) - element.bits)) & low_bits(element.bits);
  if (element.is_float()) return unpack(bits, element);
  const u64 sign = element.is_signed() ? u64{1} << (element.bits - 1) : 0;
  return static_cast<double>(static_cast<s64>((bits ^ sign) - sign));
}

fragment fragment::factor(const type& element, u32 rows, u32 columns) {
  return {&element, rows, columns, elements_per_register(element)};
}

fragment fragment::sums(const type& element, u32 rows, u32 columns) {
  return {&element, rows, columns, 2};
}

u32 fragment::registers() const {
  return rows * columns / warp_size / elements_per_register(*element);
}

const type& fragment::register_type() const {
  return element->bits == 64 ? type_of<u64>() : type_of<u32>();
}

void fragment::read(const warp& w, const slot* first, double* matrix) const {
  const u32 packed = elements_per_register(*element);
  for (u32 lane = 0; lane < warp_size; ++lane) {
    for (u32 e = 0; e < rows * columns / warp_size; ++e) {
      const u64 bits = w.lanes[lane].get<u64>(first[e / packed]) >> e % packed * element->bits;
      matrix[index_in_matrix(*this, lane, e)] = element_value(bits, *element);
    }
  }
}

void fragment::write(const warp& w, const slot* first, const double* matrix, bool clamp) const {
  const u32 packed = elements_per_register(*element);
  for (u32 lane = 0; lane < warp_size; ++lane) {
    for (u32 r = 0; r < registers(); ++r) {
      const auto part = [&](u32 k) {
        return bits_of_sum(matrix[index_in_matrix(*this, lane, r * packed + k)], *element, clamp);
      };
      w.lanes[lane].set(first[r], join_lanes(packed, element->bits, part));
    }
  }
}

void add_product(product_shape shape, const double* a, const double* b, double* sums) {
  for (u32 row = 0; row < shape.m; ++row) {
    for (u32 column = 0; column < shape.n; ++column) {
      double& sum = sums[row * shape.n + column];
      for (u32 k = 0; k < shape.k; ++k) {
        sum = std::fma(a[row * shape.k + k], b[column * shape.k + k], sum);
      }
    }
  }
}

}  // namespace emulator
