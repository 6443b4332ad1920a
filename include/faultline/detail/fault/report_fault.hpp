// What every failed check calls. In a kernel it writes to the channel, and on the host it throws.
#pragma once

#include <faultline/detail/core/mode_guard.hpp>
#include <faultline/detail/fault/raw_fault.hpp>

#ifndef __CUDACC_RTC__
#include <faultline/detail/fault/runtime_api.hpp>
#endif

#if FAULTLINE_ANY_CHECK && defined(__CUDACC__)
#include <faultline/detail/fault/writer.cuh>
#ifndef __CUDACC_RTC__
#include <faultline/detail/fault/connect.cuh>
#endif
#endif

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

#ifndef __CUDACC_RTC__
// The facts of a fault on the host.
template <class WriteFacts>
raw_fault host_raw_fault(fault_kind kind, packed_spec spec, const void* data,
                         WriteFacts write_facts) {
  raw_fault raw{};
  raw.spec = spec.with_kind(kind);
  raw.space = memory_space::host;
  raw.data = data;
  write_facts(raw);
  return raw;
}
#endif

// Returns its argument. In a kernel, the facts that are written through the result are loaded only
// after the earlier ones are stored, so that they need not all be in registers at once.
FAULTLINE_INLINE raw_fault& after_earlier_stores(raw_fault& raw) {
#if FAULTLINE_ANY_CHECK && defined(__CUDA_ARCH__)
  return after_scheduling_barrier(raw);
#else
  return raw;
#endif
}

// `write_facts` is given a raw_fault, and must fill in the fields that `spec` says are written.
template <class WriteFacts>
[[noreturn]] static FAULTLINE_INLINE void report_fault(
    [[maybe_unused]] const fault_context& context, [[maybe_unused]] fault_kind kind,
    [[maybe_unused]] packed_spec spec, [[maybe_unused]] const void* data,
    [[maybe_unused]] WriteFacts write_facts) {
#if !FAULTLINE_ANY_CHECK  // A release build calls this only from branches that it discards.
  FAULTLINE_DETAIL_UNREACHABLE();
#elif defined(__CUDA_ARCH__)
  slot& s = *claim_slot_for_check(hash_of(context, kind));
  s.fault.spec = spec.with_kind(kind);
  write_facts(s.fault);
  s.fault.data = data;
  write_context(after_scheduling_barrier(s), context);
  never_reached(finish_and_stop(&s));
#else
  runtime::report_host_fault(host_raw_fault(kind, spec, data, write_facts), context);
#endif
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
