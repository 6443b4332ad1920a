#include "launch_claims.hpp"

namespace faultline_run {
namespace {

// The host takes some tens of nanoseconds for each, at a launch with new sizes.
constexpr std::size_t max_formulas_of_a_proof = 2000;

class claim_writer {
 public:
  claim_writer(prover& proofs, launch_proof& proof)
      : proofs_(proofs), pool_(proofs.values.pool), proof_(proof) {}

  bool add(const group& g) {
    register_values& values = proofs_.values;
    const int here = values.flow.block_at(g.position);
    if (here < 0) return true;
    const std::optional<formula_id> base = proofs_.offset_of(g.shared, g.position, g.source);
    if (!base) return false;
    const described_access& bytes = g.shared.bytes;
    const condition_list given = proofs_.narrower.known.of_access(g.shared, g.position);
    const formula_id offset =
        proofs_.narrower.narrowed(pool_.offset(*base, bytes.offset), given, here);
    if (pool_.notes_on(offset).is_open) return false;

    proof_claim claim{copied(is_reached(given)), copied(offset), bytes.first - bytes.offset,
                      bytes.end - bytes.offset, bytes.alignment};
    if (const root* const object = g.source.object) {
      if (!starts_aligned(values.body, *object, bytes.alignment)) return false;
      claim.bytes = copied(size_of_object(*object, values));
    } else {
      claim.buffer = g.source.number;
    }
    proof_.claims.push_back(claim);
    return proof_.formulas.size() <= max_formulas_of_a_proof;
  }

 private:
  // A launch can rule out an access by its arguments alone, as when an optional pointer is null.
  formula_id is_reached(const condition_list& given) {
    formula_id all = pool_.constant(1, 1);
    for (const formula_id condition : given) {
      if (!pool_.notes_on(condition).has(operation::unknown, operation::passes))
        all = pool_.both(condition, all);
    }
    return all;
  }

  formula_id copied(formula_id x) {
    if (const auto known = copies_.find(x); known != copies_.end()) return known->second;
    formula copy = pool_[x];
    for (formula_id& operand : copy.operands) operand = copied(operand);
    proof_.formulas.push_back(std::move(copy));
    return copies_[x] = static_cast<formula_id>(proof_.formulas.size()) - 1;
  }

  prover& proofs_;
  formulas& pool_;
  launch_proof& proof_;
  std::unordered_map<formula_id, formula_id> copies_;
};

}  // namespace

bool add_claims(const std::vector<group>& groups, prover& proofs, launch_proof& proof) {
  claim_writer writer(proofs, proof);
  return std::all_of(groups.begin(), groups.end(), [&](const group& g) { return writer.add(g); });
}

}  // namespace faultline_run
