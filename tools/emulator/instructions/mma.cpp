// mma.sync on dense matrices: D = A B + C.
#include "instructions/fragment.hpp"
#include "instructions/whole_warp.hpp"

namespace emulator {
namespace {

struct mma_form {
  std::string_view shape_name;
  product_shape shape;
  std::string_view factor_types;
  std::string_view sum_types;
};

constexpr mma_form mma_forms[] = {
    {".m16n8k8", {16, 8, 8}, ".f16", ".f16 .f32"},
    {".m16n8k16", {16, 8, 16}, ".f16", ".f16 .f32"},
    {".m16n8k8", {16, 8, 8}, ".bf16", ".f32"},
    {".m16n8k16", {16, 8, 16}, ".bf16", ".f32"},
    {".m16n8k4", {16, 8, 4}, ".tf32", ".f32"},
    {".m16n8k8", {16, 8, 8}, ".tf32", ".f32"},
    {".m16n8k16", {16, 8, 16}, ".e4m3 .e5m2", ".f16 .f32"},
    {".m16n8k32", {16, 8, 32}, ".e4m3 .e5m2", ".f16 .f32"},
    {".m8n8k4", {8, 8, 4}, ".f64", ".f64"},
    {".m16n8k4", {16, 8, 4}, ".f64", ".f64"},
    {".m16n8k8", {16, 8, 8}, ".f64", ".f64"},
    {".m16n8k16", {16, 8, 16}, ".f64", ".f64"},
    {".m8n8k16", {8, 8, 16}, ".s8 .u8", ".s32"},
    {".m16n8k16", {16, 8, 16}, ".s8 .u8", ".s32"},
    {".m16n8k32", {16, 8, 32}, ".s8 .u8", ".s32"},
    {".m8n8k32", {8, 8, 32}, ".s4 .u4", ".s32"},
    {".m16n8k32", {16, 8, 32}, ".s4 .u4", ".s32"},
    {".m16n8k64", {16, 8, 64}, ".s4 .u4", ".s32"},
};

constexpr product_shape largest_mma{16, 8, 64};

// The variant is the form's position in the table.
struct mma_fragments {
  explicit mma_fragments(const instruction& i)
      : shape(mma_forms[i.mode.variant].shape),
        a(fragment::factor(*i.source_type, shape.m, shape.k)),
        b(fragment::factor(second_factor_type(i), shape.n, shape.k)),
        sums(fragment::sums(*i.result_type, shape.m, shape.n)) {}

  product_shape shape;
  fragment a;
  fragment b;
  fragment sums;
};

// The list holds the registers of D, A, B and C.
void multiply_fragments(const warp& w, const instruction& i) {
  const mma_fragments parts(i);
  const slot* const d_registers = i.list->data();
  const slot* const a_registers = d_registers + parts.sums.registers();
  const slot* const b_registers = a_registers + parts.a.registers();
  const slot* const c_registers = b_registers + parts.b.registers();
  double a[largest_mma.m * largest_mma.k];
  double b[largest_mma.n * largest_mma.k];
  double sums[largest_mma.m * largest_mma.n];
  parts.a.read(w, a_registers, a);
  parts.b.read(w, b_registers, b);
  parts.sums.read(w, c_registers, sums);
  add_product(parts.shape, a, b, sums);
  parts.sums.write(w, d_registers, sums, i.mode.finite);
}

const mma_form& take_mma_form(decoder& d, const type& sum, const type& factor) {
  for (const mma_form& form : mma_forms) {
    if (lists(form.sum_types, sum.name) && lists(form.factor_types, factor.name) &&
        d.accept(form.shape_name)) {
      return form;
    }
  }
  throw unsupported{
      join({"unsupported shape for ", factor.name, " factors and ", sum.name, " sums"})};
}

void decode_mma(decoder& d) {
  if (d.accept_any({".sp", ".sp::ordered_metadata"}) >= 0)
    throw unsupported{"unknown instruction mma.sp"};
  for (const char* modifier : {".sync", ".aligned", ".row", ".col"}) d.require(modifier);
  instruction& i = d.out();
  i.result_type = &d.take_type(".f16 .f32 .f64 .s32");
  take_factor_types(d, ".f16 .bf16 .tf32 .e4m3 .e5m2 .f64 .s8 .u8 .s4 .u4");
  const mma_form& form = take_mma_form(d, *i.result_type, *i.source_type);
  i.mode.variant = static_cast<u8>(&form - mma_forms);
  d.take_type(i.result_type->name);
  if (i.result_type->is_integer()) i.mode.finite = d.accept(".satfinite");
  if (i.result_type->bits == 64) d.accept(".rn");

  const mma_fragments parts(i);
  d.use_list();
  d.destinations(parts.sums.registers(), parts.sums.register_type());
  for (const fragment& source : {parts.a, parts.b, parts.sums}) {
    d.sources(source.registers(), source.register_type());
  }
  i.run = meet_whole_warp<multiply_fragments>;
}

}  // namespace

opcodes mma_opcodes() { return {{"mma", decode_mma}}; }

}  // namespace emulator
