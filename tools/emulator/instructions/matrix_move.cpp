// ldmatrix, stmatrix and movmatrix, which move 8 x 8 matrices of 16-bit elements.
#include <array>

#include "instructions/decoder.hpp"
#include "instructions/whole_warp.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

constexpr u32 tile_side = 8;
using tile_row = std::array<u16, tile_side>;
using tile = std::array<tile_row, tile_side>;

// Lanes 4r to 4r + 3 hold two elements each of row r, or when transposed of column r.
u16& held_element(tile& matrix, u32 lane, u32 half, bool transposed) {
  const u32 along = lane % 4 * 2 + half;
  return transposed ? matrix[along][lane / 4] : matrix[lane / 4][along];
}

void tile_to_register(const warp& w, slot target, tile matrix, bool transposed) {
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const auto element = [&](u32 half) { return held_element(matrix, lane, half, transposed); };
    w.lanes[lane].set(target, join_lanes(2, 16, element));
  }
}

tile tile_from_register(const warp& w, slot source, bool transposed) {
  tile matrix{};
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const u32 pair = w.lanes[lane].get<u32>(source);
    held_element(matrix, lane, 0, transposed) = static_cast<u16>(pair);
    held_element(matrix, lane, 1, transposed) = static_cast<u16>(pair >> 16);
  }
  return matrix;
}

// For a load or store, the list holds a register for each matrix, and the variant says whether they
// are transposed. The first operand is an address: lane 8m + r gives that of row r of matrix m.
place row_of_lane(const thread& t, const instruction& i) {
  const u64 address = t.get<u64>(i.operand[0]) + i.offset;
  if (i.mode.memory == space::generic && space_of(address) != space::shared) {
    throw unsupported{join({"undefined behaviour: a matrix row at ", hexadecimal(address),
                            " is not in shared memory"})};
  }
  return {t, space::shared, address, sizeof(tile_row)};
}

// All rows are read before any register is written, since one may have held an address.
void load_tiles(const warp& w, const instruction& i) {
  tile matrices[warp_size / tile_side];
  for (u32 lane = 0; lane < i.list->size() * tile_side; ++lane) {
    row_of_lane(w.lanes[lane], i).read(&matrices[lane / tile_side][lane % tile_side]);
  }
  for (u32 m = 0; m < i.list->size(); ++m) {
    tile_to_register(w, (*i.list)[m], matrices[m], i.mode.variant);
  }
}

void store_tiles(const warp& w, const instruction& i) {
  for (u32 m = 0; m < i.list->size(); ++m) {
    const tile matrix = tile_from_register(w, (*i.list)[m], i.mode.variant);
    for (u32 row = 0; row < tile_side; ++row) {
      row_of_lane(w.lanes[m * tile_side + row], i).write(&matrix[row]);
    }
  }
}

// Each lane checks its own row first, so that a fault names the thread that gave the address.
template <warp_handler Transfer>
void check_row_and_meet(thread& t, const instruction& i) {
  if (t.lane() < i.list->size() * tile_side) row_of_lane(t, i);
  meet_whole_warp<Transfer>(t, i);
}

void take_tile_shape(decoder& d) {
  for (const char* modifier : {".sync", ".aligned", ".m8n8"}) d.require(modifier);
  d.take_type(".b16");
}

// Returns the number of matrices.
u32 take_transfer_modifiers(decoder& d) {
  take_tile_shape(d);
  d.out().mode.variant = d.accept(".trans");
  if (d.accept_any({".shared", ".shared::cta"}) >= 0) d.out().mode.memory = space::shared;
  return 1U << d.require_any({".x1", ".x2", ".x4"});
}

void decode_load_tiles(decoder& d) {
  const u32 count = take_transfer_modifiers(d);
  d.use_list();
  d.destinations(count, type_of<u32>());
  d.end_list();
  d.address();
  d.out().run = check_row_and_meet<load_tiles>;
}

void decode_store_tiles(decoder& d) {
  const u32 count = take_transfer_modifiers(d);
  d.address();
  d.use_list();
  d.sources(count, type_of<u32>());
  d.out().run = check_row_and_meet<store_tiles>;
}

void transpose_tile(const warp& w, const instruction& i) {
  tile_to_register(w, i.operand[0], tile_from_register(w, i.operand[1], false), true);
}

void decode_transpose_tile(decoder& d) {
  take_tile_shape(d);
  d.require(".trans");
  d.destination();
  d.source(type_of<u32>());
  d.out().run = meet_whole_warp<transpose_tile>;
}

}  // namespace

opcodes matrix_move_opcodes() {
  return {
      {"ldmatrix", decode_load_tiles},
      {"stmatrix", decode_store_tiles},
      {"movmatrix", decode_transpose_tile},
  };
}

}  // namespace emulator
