// Options for views and for the PyTorch and DLPack adapters. A view's options follow its rank, in
// any order:
//
//   fl::tensor<const float, 2, fl::read_only, fl::offset32>
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline {

// Stands in an fl::shape for an extent that is known only at run time.
inline constexpr detail::int64_t dynamic = -1;

// A view option: one number for each dimension, which is its extent or fl::dynamic. A constant
// takes no room in the view, and lets the compiler drop checks. The view is still made from all of
// its extents, and is refused if one differs from its constant.
template <detail::int64_t... Extents>
struct shape {
  static_assert(((Extents >= 0 || Extents == dynamic) && ...),
                "faultline: an extent in an fl::shape is 0 or more, or fl::dynamic.");
};

// An option of fl::strided: the last stride is the constant 1, and any other is refused. A row of
// rank 1 is then an fl::span.
struct unit_stride {};

// A view option: offsets are computed in 32 bits, and not 64. The largest offset must fit in an
// int, which a binding on the host checks in every build.
struct offset32 {};

// A view option: promises that nothing writes the data during the kernel, as __restrict__ on const
// data does. A view that the host made then gets read-only loads, and so do its parts.
struct read_only {};

// A view option: null data is refused when the view is bound, unless the view is empty. Accesses
// then need no test for null.
struct required {};

// A view option: lets a writable view have stride 0 on a dimension longer than 1, so that several
// elements share an address.
struct overlapping {};

// The type of fl::allow_strides.
struct allow_strides_t {};

// Lets fl::from_torch and fl::from_dlpack make an fl::ptr from a tensor that is not contiguous, for
// a kernel that also takes the strides. The bounds are the tensor's lowest and highest elements.
inline constexpr allow_strides_t allow_strides{};

}  // namespace faultline
