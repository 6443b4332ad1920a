// wgmma on dense matrices. Each of the four warps computes its 16 rows when it reaches the
// instruction, so there is never anything left to wait for.
#include "instructions/fragment.hpp"
#include "instructions/matrix_descriptor.hpp"
#include "instructions/symbols.hpp"
#include "instructions/whole_warp.hpp"

namespace emulator {
namespace {

constexpr u32 warps_in_group = 4;
constexpr u32 rows_of_warp = 16;

// The list holds the registers of D, and then those of A unless it is in shared memory.
enum wgmma_operand : u8 { columns_at, a_descriptor_at, b_descriptor_at, keeps_sums_at };

// The variant is a set of these.
enum wgmma_flag : u8 { a_in_registers = 1, transposes_a = 2, transposes_b = 4, negates = 8 };

u32 depth_of(const type& factor) { return 256 / stored_bits(factor); }

u64 uniform_operand(const warp& w, slot operand) {
  const u64 value = w.lanes->get<u64>(operand);
  for (u32 lane = 1; lane < warp_size; ++lane) {
    if (w.lanes[lane].get<u64>(operand) != value) {
      throw unsupported{"undefined behaviour: the lanes of a wgmma name different matrices"};
    }
  }
  return value;
}

void multiply_in_warpgroup(const warp& w, const instruction& i) {
  const thread& t = *w.lanes;
  const u8 flags = i.mode.variant;
  const product_shape shape{rows_of_warp, t.get<u32>(i.operand[columns_at]),
                            depth_of(*i.source_type)};
  const fragment sum_fragment = fragment::sums(*i.result_type, shape.m, shape.n);
  std::vector<double> a(std::size_t{shape.m} * shape.k);
  std::vector<double> b(std::size_t{shape.n} * shape.k);
  std::vector<double> sums(std::size_t{shape.m} * shape.n);

  if (flags & a_in_registers) {
    fragment::factor(*i.source_type, shape.m, shape.k)
        .read(w, i.list->data() + sum_fragment.registers(), a.data());
  } else {
    const u32 first_row = t.rank / warp_size % warps_in_group * rows_of_warp;
    described_matrix(t, uniform_operand(w, i.operand[a_descriptor_at]), *i.source_type,
                     flags & transposes_a)
        .read(first_row, shape.m, shape.k, a.data());
  }
  described_matrix(t, uniform_operand(w, i.operand[b_descriptor_at]), second_factor_type(i),
                   flags & transposes_b)
      .read(0, shape.n, shape.k, b.data());
  if (flags & negates) {
    for (double& value : a) value = -value;
  }
  if (t.get<bool>(i.operand[keeps_sums_at]) != i.mode.negated) {
    sum_fragment.read(w, i.list->data(), sums.data());
  }
  add_product(shape, a.data(), b.data(), sums.data());
  sum_fragment.write(w, i.list->data(), sums.data(), i.mode.finite);
}

u32 take_wgmma_columns(decoder& d, u32 depth) {
  for (u32 columns = 8; columns <= 256; columns += 8) {
    if (d.accept(join({".m64n", decimal(columns), "k", decimal(depth)}))) return columns;
  }
  throw unsupported{"unsupported shape"};
}

// Takes a literal that must be one of two, and returns whether it is the second.
bool take_switch(decoder& d, s64 off, s64 on) {
  const auto value = static_cast<s64>(d.take_literal());
  if (value != off && value != on) throw unsupported{"unsupported scale or transposition"};
  return value == on;
}

void decode_wgmma_product(decoder& d) {
  instruction& i = d.out();
  i.result_type = &d.take_type(".f16 .f32 .s32");
  const bool is_float = i.result_type->is_float();
  take_factor_types(d, is_float ? ".f16 .bf16 .tf32 .e4m3 .e5m2" : ".s8 .u8");
  if (!is_float) i.mode.finite = d.accept(".satfinite");
  const u32 depth = depth_of(*i.source_type);
  const u32 columns = take_wgmma_columns(d, depth);
  d.append(d.names().constant(columns));

  int flags = 0;
  d.use_list();
  d.destinations(fragment::sums(*i.result_type, rows_of_warp, columns).registers(), type_of<u32>());
  if (d.peek_operand().form == ptx::operand::shape::vector) {
    flags |= a_in_registers;
    d.sources(fragment::factor(*i.source_type, rows_of_warp, depth).registers(), type_of<u32>());
    d.end_list();
    d.append(d.names().sink());  // A has no descriptor.
  } else {
    d.end_list();
    d.source(type_of<u64>());
  }
  d.source(type_of<u64>());
  d.predicate();
  if (is_float) {
    if (take_switch(d, 1, -1)) flags ^= negates;
    if (take_switch(d, 1, -1)) flags ^= negates;
  }
  if (i.source_type->bits == 16) {
    if (!(flags & a_in_registers) && take_switch(d, 0, 1)) flags |= transposes_a;
    if (take_switch(d, 0, 1)) flags |= transposes_b;
  }
  i.mode.variant = static_cast<u8>(flags);
  i.run = meet_whole_warp<multiply_in_warpgroup>;
}

void only_meet(const warp&, const instruction&) {}

void decode_wgmma(decoder& d) {
  d.require(".sync");
  d.require(".aligned");
  if (d.accept(".mma_async")) {
    decode_wgmma_product(d);
    return;
  }
  if (d.require_any({".wait_group", ".commit_group", ".fence"}) == 0) d.take_literal();
  d.out().run = meet_whole_warp<only_meet>;
}

}  // namespace

opcodes wgmma_opcodes() { return {{"wgmma", decode_wgmma}}; }

}  // namespace emulator
