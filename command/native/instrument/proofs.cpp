#include "proofs.hpp"

namespace faultline_run {

std::optional<formula_id> offset_in_object(const access& made, int position, const root& object,
                                           register_values& values) {
  const ptx::space home = values.body.names[object.name].variable->home;
  const int bits = address_bits(values.body, made);
  const bool is_generic = made.space == ptx::space::generic && bits == 64 &&
                          home != ptx::space::param && home != ptx::space::constant;
  if ((made.space != home && !is_generic) || (bits != 32 && bits != 64)) return std::nullopt;
  const formula_id start = values.address_of(object.name, made.space, bits);
  return values.pool.sum(bits, {{values.at(made.base, position, bits), 1}, {start, -1}},
                         -object.start);
}

formula_id size_of_object(const root& object, register_values& values) {
  if (object.bytes != 0) return values.pool.constant(64, object.bytes);
  return values.pool.converted(values.dynamic_shared_bytes(), 64);
}

bool starts_aligned(const function& f, const root& object, int alignment) {
  const std::uint64_t declared =
      std::max<std::uint64_t>(f.names[object.name].variable->alignment, 1);
  return declared % alignment == 0 && object.start % alignment == 0;
}

prover::prover(register_values& whole_function, const table_plan* kernel)
    : values(whole_function), narrower(whole_function), kernel_(kernel) {
  for (const index_check& check : find_index_checks(values.body, values.flow)) {
    const int here = values.flow.block_at(check.position);
    const integer_range fails = values.pool.range_of(narrower.narrowed(
        values.at(check.fails, check.position, 1), narrower.known.of_block(here), here));
    const bool is_proved = fails.is_empty || fails.is_always(0);
    (is_proved ? proved_checks : index_checks).push_back(check);
    if (is_proved && check.runs_straight_on) after_proved_.insert(check.position + 1);
  }
}

bool prover::is_inside(const access& made, int position, const root& object) {
  const int here = values.flow.block_at(position);
  if (here < 0 || object.bytes == 0) return false;
  const std::optional<formula_id> offset = offset_in_object(made, position, object, values);
  const auto fits = [&](formula_id x) {
    const integer_range range = values.pool.range_of(x);
    const auto [least, greatest] = range.as(/*is_signed=*/true);
    return range.is_empty ||
           (least + made.bytes.first >= 0 && greatest + made.bytes.end <= object.bytes);
  };
  if (!offset) return false;
  return fits(*offset) ||
         fits(narrower.narrowed(*offset, narrower.known.of_access(made, position), here));
}

std::optional<formula_id> prover::offset_of(const access& made, int position,
                                            const bounds_source& source) {
  if (values.flow.block_at(position) < 0 || !made.size.is_number()) return std::nullopt;
  if (source.what == bounds_source::kind::object)
    return offset_in_object(made, position, *source.object, values);
  if (source.what != bounds_source::kind::buffer || !has_global_address(values.body, made))
    return std::nullopt;
  const std::vector<parameter_slot>& slots = kernel_->kernel.buffers[source.number].slots;
  if (slots.size() != 1) return std::nullopt;
  return values.pool.minus(values.at(made.base, position, 64), values.argument(slots.front(), 64));
}

}  // namespace faultline_run
