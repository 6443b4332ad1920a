// Views of DLPack tensors, from version 0.8.
//
//   auto x = fl::from_dlpack<fl::strided<const float, 2>>(tensor, "x");
//
// DLPack carries no storage size, so the shape and the strides are trusted.
#pragma once

// A framework may have included its own copy, under another path.
#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include <faultline/faultline.hpp>
#include <faultline/interop/detail/bind_foreign.hpp>

// From 1.0, DLPack has a major and a minor version. Before that it has one number, 80 for 0.8.
#if defined(DLPACK_MAJOR_VERSION) || DLPACK_VERSION >= 80
#define FAULTLINE_DETAIL_DLPACK_SUPPORTED 1
#else
#define FAULTLINE_DETAIL_DLPACK_SUPPORTED 0
static_assert(false,  // Not #error, which could not show the version.
              "faultline: fl::from_dlpack needs DLPack 0.8 or later, and this dlpack.h has "
              "DLPACK_VERSION " FAULTLINE_DETAIL_QUOTE(
                  DLPACK_VERSION) ". Include a newer one, before any framework's own copy.");
#endif

namespace faultline {
namespace detail {

#if FAULTLINE_DETAIL_DLPACK_SUPPORTED
inline std::string scalar_dtype(const DLDataType& type) {
  const std::string bits = std::to_string(type.bits);
  switch (type.code) {
    case kDLInt: return "int" + bits;
    case kDLUInt: return "uint" + bits;
    case kDLFloat: return "float" + bits;
    case kDLBfloat: return "bfloat" + bits;
    case kDLComplex: return "complex" + bits;
    case kDLBool: return "bool";
#if defined(DLPACK_MAJOR_VERSION) && (DLPACK_MAJOR_VERSION > 1 || DLPACK_MINOR_VERSION >= 1)
    case kDLFloat8_e4m3fn: return "float8_e4m3fn";
    case kDLFloat8_e5m2: return "float8_e5m2";
    case kDLFloat8_e8m0fnu: return "float8_e8m0fnu";
#endif
    default: return "code" + std::to_string(type.code) + "_bits" + bits;
  }
}

inline memory_location location_of(const DLDevice& device) {
  switch (device.device_type) {
    case kDLCPU: return memory_location::cpu();
    case kDLCUDA: return memory_location::cuda(device.device_id);
    case kDLCUDAHost: return {"pinned memory", true, true, -1};
    case kDLCUDAManaged: return {"managed memory", true, true, -1};
    default:
      return memory_location::other("DLPack device type " +
                                    std::to_string(static_cast<int>(device.device_type)));
  }
}

inline foreign_tensor describe(const DLTensor& tensor) {
  foreign_tensor t;
  t.memory = location_of(tensor.device);
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) {
    t.why_unbindable =
        "Its ndim is " + std::to_string(tensor.ndim) +
        ", and must be the length of its shape array. Look for a DLTensor left unfilled.";
    return t;
  }
  if (tensor.data != nullptr) t.data = static_cast<const char*>(tensor.data) + tensor.byte_offset;
  t.rank = tensor.ndim;
  t.extents = tensor.shape;
  t.strides = tensor.strides;
  t.dtype = vector_dtype(scalar_dtype(tensor.dtype), tensor.dtype.lanes);
  t.element_bits = int64_t{tensor.dtype.bits} * tensor.dtype.lanes;
  return t;
}

inline foreign_tensor describe(const DLManagedTensor& managed) {
  return describe(managed.dl_tensor);
}

#ifdef DLPACK_MAJOR_VERSION
inline foreign_tensor describe(const DLManagedTensorVersioned& managed) {
  if (managed.version.major != DLPACK_MAJOR_VERSION) {  // The other fields may have moved.
    foreign_tensor t;
    t.why_unbindable = "It is of DLPack version " + std::to_string(managed.version.major) +
                       ", and this code reads version " + std::to_string(DLPACK_MAJOR_VERSION) +
                       ". Ask its producer for that, with max_version.";
    return t;
  }
  foreign_tensor t = describe(managed.dl_tensor);
  t.writable = (managed.flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0;
  return t;
}
#endif
#else
// Declared but not defined, so that a call adds no second error after the static_assert above.
foreign_tensor describe(const DLTensor& tensor);
foreign_tensor describe(const DLManagedTensor& managed);
#endif

}  // namespace detail

inline namespace FAULTLINE_MODE {

// Makes a View, which is a view type or an fl::ptr, over a DLTensor, a DLManagedTensor or a
// DLManagedTensorVersioned. It does not own the data. In every build it throws fl::error if the
// dtype, rank, layout or device does not suit View. The options are fl::on_cpu or
// fl::on_any_device, and fl::allow_strides, in either order.
template <class View, class Tensor, class First = detail::no_option,
          class Second = detail::no_option>
typename detail::binding_target<View>::type from_dlpack(const Tensor& tensor,
                                                        detail::name_argument name = {},
                                                        First /*option*/ = {},
                                                        Second /*option*/ = {},
                                                        detail::site where = detail::site::here()) {
  return detail::bind_foreign<View, detail::binding_options<First, Second>>(
      detail::describe(tensor), name, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
