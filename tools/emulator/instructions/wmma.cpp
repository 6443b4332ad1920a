// wmma of shape m16n16k16, with f16 factors and f32 sums.
#include "instructions/decoder.hpp"
#include "instructions/float_format.hpp"
#include "instructions/symbols.hpp"
#include "instructions/whole_warp.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

constexpr u32 side = 16;
constexpr u32 fragment_registers = 8;
constexpr u32 distinct_elements = side * side / warp_size;

// PTX leaves unspecified which lane holds which element. Here every matrix is dealt out row by row,
// eight elements a lane. An f16 fragment has room for sixteen, and holds its eight twice.
u32 row_of(u32 lane) { return lane * distinct_elements / side; }
u32 column_of(u32 lane, u32 element) { return lane * distinct_elements % side + element; }

// A matrix in memory. The list holds a load's or store's operands in the order they are written,
// and the variant says whether the matrix is column-major.
class stored_matrix {
 public:
  stored_matrix(const warp& w, const instruction& i, slot address, slot stride)
      : instruction_(&i),
        base_(w.lanes->get<u64>(address) + i.offset),
        stride_(w.lanes->get<u32>(stride)),
        width_(i.source_type->bytes()) {
    const bool narrow = i.mode.memory == space::shared;
    for (u32 lane = 0; lane < warp_size; ++lane) {
      const u64 difference = (w.lanes[lane].get<u64>(address) + i.offset) ^ base_;
      if ((difference & low_bits(narrow ? 32 : 64)) != 0 ||
          w.lanes[lane].get<u32>(stride) != stride_) {
        throw unsupported{"undefined behaviour: the lanes of a wmma name different matrices"};
      }
    }
    // The rules of the CUDA C++ Programming Guide for load_matrix_sync and store_matrix_sync.
    if (base_ % 32 != 0) reject_access(fault_kind::misaligned, "misaligned matrix", base_, 32);
    if (stride_ * width_ % 16 != 0) {
      reject_access(fault_kind::misaligned, "misaligned matrix stride", base_, stride_ * width_);
    }
  }

  place element(const thread& t, u32 k) const {
    const u64 row = row_of(t.lane());
    const u64 column = column_of(t.lane(), k);
    const u64 index = instruction_->mode.variant ? column * stride_ + row : row * stride_ + column;
    return {t, instruction_->mode.memory, base_ + index * width_, width_};
  }

 private:
  const instruction* instruction_;
  u64 base_;
  u64 stride_;
  u64 width_;
};

void load_matrix(const warp& w, const instruction& i) {
  const std::vector<slot>& operands = *i.list;
  const stored_matrix source(w, i, operands[fragment_registers], operands.back());
  const u32 width = i.source_type->bytes();
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const thread& t = w.lanes[lane];
    u32 fragment[fragment_registers] = {};
    for (u32 k = 0; k < sizeof fragment / width; ++k) {
      source.element(t, k % distinct_elements).read(reinterpret_cast<u8*>(fragment) + k * width);
    }
    for (u32 k = 0; k < fragment_registers; ++k) t.set(operands[k], fragment[k]);
  }
}

void store_matrix(const warp& w, const instruction& i) {
  const std::vector<slot>& operands = *i.list;
  const stored_matrix target(w, i, operands[0], operands.back());
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const thread& t = w.lanes[lane];
    for (u32 k = 0; k < fragment_registers; ++k) {
      const u64 value = t.get<u64>(operands[1 + k]);
      target.element(t, k).write(&value);
    }
  }
}

// The list holds the fragments d, a, b and c. Each sum is rounded once, which tensor cores do not
// promise.
void multiply_matrices(const warp& w, const instruction& i) {
  const slot* d = i.list->data();
  double factors[2][side][side];
  for (u32 lane = 0; lane < warp_size; ++lane) {
    for (u32 which = 0; which < 2; ++which) {
      for (u32 k = 0; k < distinct_elements; ++k) {
        const u32 pair = w.lanes[lane].get<u32>(d[(1 + which) * fragment_registers + k / 2]);
        factors[which][row_of(lane)][column_of(lane, k)] = unpack(pair, *i.source_type, k % 2);
      }
    }
  }
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const thread& t = w.lanes[lane];
    double sums[distinct_elements];
    for (u32 k = 0; k < distinct_elements; ++k) {
      sums[k] = t.get<float>(d[3 * fragment_registers + k]);
      for (u32 n = 0; n < side; ++n) {
        sums[k] += factors[0][row_of(lane)][n] * factors[1][n][column_of(lane, k)];
      }
    }
    for (u32 k = 0; k < distinct_elements; ++k) t.set(d[k], static_cast<float>(sums[k]));
  }
}

void decode_transfer(decoder& d, bool loads) {
  const bool is_factor = loads && d.require_any({".a", ".b", ".c"}) < 2;
  if (!loads) d.require(".d");
  d.out().source_type = &d.take_type(is_factor ? ".f16" : ".f32");
  d.take_space();
  if (loads) d.destinations(fragment_registers, type_of<u32>());
  d.address();
  if (!loads) d.sources(fragment_registers, type_of<float>());
  d.operands_left() > 0 ? d.source(type_of<u32>()) : d.append(d.names().constant(side));
  d.out().run = loads ? meet_whole_warp<load_matrix> : meet_whole_warp<store_matrix>;
}

void decode_multiply(decoder& d) {
  d.require_any({".row", ".col"});  // A fragment is the same whichever way its matrix was stored.
  d.take_type(".f32");
  d.take_type(".f32");
  d.out().source_type = find_type(".f16");
  d.destinations(fragment_registers, type_of<float>());
  for (int fragment = 0; fragment < 3; ++fragment) d.sources(fragment_registers, type_of<u32>());
  d.out().run = meet_whole_warp<multiply_matrices>;
}

void decode_matrix(decoder& d) {
  for (const char* modifier : {".sync", ".aligned", ".m16n16k16"}) d.require(modifier);
  d.out().mode.variant = static_cast<u8>(d.require_any({".row", ".col"}));
  d.use_list();
  const int action = d.require_any({".load", ".store", ".mma"});
  action == 2 ? decode_multiply(d) : decode_transfer(d, action == 0);
}

}  // namespace

opcodes wmma_opcodes() { return {{"wmma", decode_matrix}}; }

}  // namespace emulator
