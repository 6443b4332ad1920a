// The entry points that copy and fill memory, and that access device variables.
#include "runtime/held_stream.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

enum class side : u8 { host, device, either };

// The host bytes behind one end of a copy; null if the pointer or the range is wrong for it.
u8* resolve(const runtime& state, const void* pointer, std::size_t bytes, side expected) {
  const u64 address = address_of(pointer);
  if (const region* found = state.memory.find(address)) {
    const bool wrong_side = expected == side::host && !host_can_write(found->kind);
    const bool fits = state.memory.is_contiguous(*found, address, bytes);
    return fits && !wrong_side ? found->at(address) : nullptr;
  }
  if (is_device_address(pointer) || expected == side::device) return nullptr;
  return reinterpret_cast<u8*>(address);
}

// Whether one end of a copy may be submitted. A capture may also name graph memory that does not
// exist yet.
bool can_submit(runtime& state, cudaStream_t stream, const void* pointer, std::size_t bytes,
                side expected) {
  if (resolve(state, pointer, bytes, expected)) return true;
  const region* planned = state.memory.find_planned(address_of(pointer));
  return planned && planned->covers(address_of(pointer), bytes) && expected != side::host &&
         capture_of(state, stream);
}

side side_of(cudaMemcpyKind kind, cudaMemcpyKind on_device) {
  if (kind == cudaMemcpyDefault) return side::either;
  return kind == on_device || kind == cudaMemcpyDeviceToDevice ? side::device : side::host;
}

bool is_pageable(const runtime& state, const void* pointer) {
  return !is_device_address(pointer) && !state.memory.find(address_of(pointer)) &&
         !state.memory.find_registered(pointer, 1);
}

// `count` rows of `width` bytes. A plain copy or fill is one row.
struct rows {
  std::size_t width;
  std::size_t count = 1;

  bool empty() const { return width == 0 || count == 0; }
  bool fit(std::size_t pitch) const { return width <= pitch && pitch <= limits::pitch_bytes; }
  // The bytes from the start of the first row to the end of the last.
  std::size_t span(std::size_t pitch) const {
    const u128 bytes = u128{pitch} * (count - 1) + width;
    return bytes < SIZE_MAX ? static_cast<std::size_t>(bytes) : SIZE_MAX;
  }
};

// Copies and fills are checked when they are submitted, and again when they run: a graph may
// outlive the memory that it names.
cudaError_t copy_rows(runtime& state, void* to, std::size_t to_pitch, const void* from,
                      std::size_t from_pitch, rows shape, cudaMemcpyKind kind,
                      cudaStream_t stream) {
  if (kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (shape.empty()) return cudaSuccess;
  const side to_side = side_of(kind, cudaMemcpyHostToDevice);
  const side from_side = side_of(kind, cudaMemcpyDeviceToHost);
  if (!can_submit(state, stream, to, shape.span(to_pitch), to_side) ||
      !can_submit(state, stream, from, shape.span(from_pitch), from_side)) {
    return cudaErrorInvalidValue;
  }
  if (is_held(state, stream) && !capture_of(state, stream) &&
      (is_pageable(state, to) || is_pageable(state, from))) {
    stop_if_held(state, "a copy to or from pageable memory");
  }
  const auto run = [=](runtime& now) {
    u8* target = resolve(now, to, shape.span(to_pitch), to_side);
    const u8* source = resolve(now, from, shape.span(from_pitch), from_side);
    if (!target || !source) return cudaErrorIllegalAddress;
    now.memory.count_write(address_of(to));
    for (std::size_t row = 0; row < shape.count; ++row) {
      std::memmove(target + row * to_pitch, source + row * from_pitch, shape.width);
    }
    return cudaSuccess;
  };
  return submit(state, stream, {cudaGraphNodeTypeMemcpy, run});
}

cudaError_t copy(runtime& state, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                 cudaStream_t stream) {
  return copy_rows(state, to, bytes, from, bytes, {bytes}, kind, stream);
}

cudaError_t copy_2d(call_kind call, void* to, std::size_t to_pitch, const void* from,
                    std::size_t from_pitch, rows shape, cudaMemcpyKind kind, cudaStream_t stream) {
  return api_call(call, [&](runtime& state) {
    if (!shape.fit(to_pitch) || !shape.fit(from_pitch)) return cudaErrorInvalidPitchValue;
    return copy_rows(state, to, to_pitch, from, from_pitch, shape, kind, stream);
  });
}

cudaError_t fill(runtime& state, void* pointer, std::size_t pitch, int value, rows shape,
                 cudaStream_t stream) {
  if (shape.empty()) return cudaSuccess;
  if (!can_submit(state, stream, pointer, shape.span(pitch), side::device))
    return cudaErrorInvalidValue;
  const auto run = [=](runtime& now) {
    const u64 first = address_of(pointer);
    if (!now.memory.bytes_to_write(first, shape.span(pitch))) return cudaErrorIllegalAddress;
    const region* found = now.memory.find(first);
    for (std::size_t row = 0; row < shape.count; ++row) {
      found->fill(first + row * pitch, static_cast<u8>(value), shape.width);
    }
    return cudaSuccess;
  };
  return submit(state, stream, {cudaGraphNodeTypeMemset, run});
}

// Calls use(state, region) with the current device's copy of a variable.
template <class Use>
cudaError_t with_variable(call_kind kind, const void* shadow, Use use) {
  return api_call(kind, [&](runtime& state) {
    const auto found = state.variables.find(shadow);
    if (found == state.variables.end()) return cudaErrorInvalidSymbol;
    const region* variable = state.load(*found->second.owner).variable(found->second.name);
    return variable ? use(state, *variable) : cudaErrorInvalidSymbol;
  });
}

cudaError_t copy_symbol(call_kind call, cudaMemcpyKind way, const void* shadow, const void* other,
                        std::size_t bytes, std::size_t offset, cudaMemcpyKind kind,
                        cudaStream_t stream) {
  return with_variable(call, shadow, [&](runtime& state, const region& variable) {
    if (kind != way && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault) {
      return cudaErrorInvalidMemcpyDirection;
    }
    if (offset > variable.bytes) return cudaErrorInvalidValue;
    void* inside = reinterpret_cast<void*>(variable.base + offset);
    return way == cudaMemcpyHostToDevice
               ? copy(state, inside, other, bytes, kind, stream)
               : copy(state, const_cast<void*>(other), inside, bytes, kind, stream);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return api_call(call_kind::waits,
                  [&](runtime& state) { return copy(state, to, from, bytes, kind, nullptr); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api_call(call_kind::usable,
                  [&](runtime& state) { return copy(state, to, from, bytes, kind, stream); });
}

cudaError_t cudaMemset(void* pointer, int value, std::size_t bytes) {
  return cudaMemsetAsync(pointer, value, bytes, nullptr);
}

cudaError_t cudaMemsetAsync(void* pointer, int value, std::size_t bytes, cudaStream_t stream) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return fill(state, pointer, bytes, value, {bytes}, stream);
  });
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  return copy_2d(call_kind::waits, to, to_pitch, from, from_pitch, {width, height}, kind, nullptr);
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_2d(call_kind::usable, to, to_pitch, from, from_pitch, {width, height}, kind, stream);
}

cudaError_t cudaMemset2D(void* pointer, std::size_t pitch, int value, std::size_t width,
                         std::size_t height) {
  return cudaMemset2DAsync(pointer, pitch, value, width, height, nullptr);
}

cudaError_t cudaMemset2DAsync(void* pointer, std::size_t pitch, int value, std::size_t width,
                              std::size_t height, cudaStream_t stream) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (height > 1 && width > pitch) return cudaErrorInvalidValue;
    return fill(state, pointer, pitch, value, {width, height}, stream);
  });
}

cudaError_t cudaGetSymbolSize(std::size_t* result, const void* shadow) {
  return with_variable(call_kind::usable, shadow, [&](runtime&, const region& variable) {
    return answer(result, variable.bytes);
  });
}

cudaError_t cudaGetSymbolAddress(void** result, const void* shadow) {
  return with_variable(call_kind::usable, shadow, [&](runtime&, const region& variable) {
    return answer(result, reinterpret_cast<void*>(variable.base));
  });
}

cudaError_t cudaMemcpyToSymbol(const void* shadow, const void* from, std::size_t bytes,
                               std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(call_kind::waits, cudaMemcpyHostToDevice, shadow, from, bytes, offset, kind,
                     nullptr);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* shadow, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(call_kind::usable, cudaMemcpyHostToDevice, shadow, from, bytes, offset, kind,
                     stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* shadow, std::size_t bytes,
                                 std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(call_kind::waits, cudaMemcpyDeviceToHost, shadow, to, bytes, offset, kind,
                     nullptr);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* shadow, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return copy_symbol(call_kind::usable, cudaMemcpyDeviceToHost, shadow, to, bytes, offset, kind,
                     stream);
}

}  // extern "C"
