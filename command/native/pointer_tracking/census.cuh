// Lets the compiler tell the command what each access turned out to be. The rewriter knows no
// types, so each site draws one warning that has its number and its operand's type.
#pragma once

namespace faultline_run {

// What a site's operand is, where that is not some other class.
struct census_pointer {};
struct census_shaped {};  // An array or an accessor, which brings its own bounds.
struct census_no_access {};

template <int Site, class Operand>
[[deprecated("faultline census")]] __device__ __forceinline__ void census_warning() {}

// The compiler instantiates this, and so warns, once for each site and operand.
template <int Site, class Operand>
__device__ __forceinline__ void count_site() {
  census_warning<Site, Operand>();
}

}  // namespace faultline_run
