// Writes down what a launch would have to be like for a kernel to need no test of an address.
// The runtime tries that on each launch's arguments and geometry: see runtime/launch_proof.hpp.
#pragma once

#include "groups.hpp"

namespace faultline_run {

// Each target of a kernel adds its own claims to the one proof.
void add_claims(const std::vector<group>& groups, prover& proofs, launch_proof& proof);

}  // namespace faultline_run
