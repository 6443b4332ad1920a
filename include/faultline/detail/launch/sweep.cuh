// The sweep kernel. It fills an output with a pattern before a launch, and scans for what is left
// of the pattern after it.
#pragma once

#include <faultline/detail/launch/log_writer.cuh>

namespace faultline::detail {

// Every bit of the result depends on every bit of x. It is the last step of SplitMix64.
__device__ __forceinline__ word scramble(word x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// Calls visit(dim, index) for the element that is `number` in row-major order, last dimension
// first.
template <class Visit>
__device__ __forceinline__ void visit_index(const element_layout& layout, int64_t number,
                                            Visit visit) {
#pragma unroll 1
  for (int d = layout.rank - 1; d >= 0; --d) {
    visit(d, number % layout.extents[d]);
    number /= layout.extents[d];
  }
}

__device__ __forceinline__ char* element_at(const output_sweep& sweep, int64_t number) {
  const element_layout& layout = sweep.layout;
  int64_t offset = number;
  if (!sweep.is_row_major) {
    offset = 0;
    visit_index(layout, number, [&](int d, int64_t index) { offset += index * layout.strides[d]; });
  }
  return layout.data + offset * layout.element_size;
}

// Before the launch, fills an element. After the launch, returns whether the element is unwritten,
// and sets `is_copying` if the kernel wrote a value like the pattern's.
template <class Unit>
__device__ __forceinline__ bool sweep_element(const output_sweep& sweep, char* element, word seed,
                                              launch_phase phase, bool& is_copying) {
  const fill_pattern& pattern = sweep.pattern;
  Unit* const end = reinterpret_cast<Unit*>(element + sweep.layout.element_size);
  bool any_is_left = false;
  bool all_are_left = true;
#pragma unroll 1
  for (Unit* unit = reinterpret_cast<Unit*>(element); unit != end; ++unit) {
    const word hash = scramble(address_of(unit) * 0x9e3779b97f4a7c15 + seed);
    const auto value = static_cast<Unit>((hash & pattern.random_bits) | pattern.fixed_bits);
    if (phase == launch_phase::before) {
      *unit = value;
    } else {
      const bool is_left = *unit == value;
      any_is_left |= is_left;
      all_are_left &= is_left;
      is_copying |= !is_left && (*unit & ~pattern.random_bits) == pattern.fixed_bits;
    }
  }
  return any_is_left && (all_are_left || pattern.fixed_bits != 0);
}

__device__ __forceinline__ bool sweep_element(const output_sweep& sweep, int64_t number, word seed,
                                              launch_phase phase, bool& is_copying) {
  char* const element = element_at(sweep, number);
  switch (sweep.pattern.unit_bytes) {
    case 1: return sweep_element<unsigned char>(sweep, element, seed, phase, is_copying);
    case 2: return sweep_element<unsigned short>(sweep, element, seed, phase, is_copying);
    case 4: return sweep_element<unsigned>(sweep, element, seed, phase, is_copying);
    default: return sweep_element<word>(sweep, element, seed, phase, is_copying);
  }
}

// Records the fault as a failed check does, but does not stop the thread, since there was no bad
// access.
[[maybe_unused]] static __device__ void report_unwritten(const output_sweep& sweep, word count,
                                                         word least, int64_t first) {
  const fault_context context{
      {}, {nullptr, nullptr, nullptr, 0, sweep.binding_number}, nullptr, sweep.place.file};
  const unsigned hash = hash_of(context, fault_kind::unwritten) +
                        static_cast<unsigned>(sweep.site_number) * 0x9e3779b1;
  slot& s = *claim_slot(hash);

  // Each element counts as a fault, and claim_slot has counted one.
  channel& c = *file_channel;
  const word key = word{control_of(c).epoch} << 32 | hash;
#pragma unroll 1
  for (unsigned number = 0; number < slot_count; ++number) {
    if (load_relaxed(c.claims[number].claimed) == key)
      ::atomicAdd(&c.slots[number].count, count - 1);
  }
  if (&s == &spare_slot) return;

  check_spec spec{check_type::unwritten};
  spec.shape_rank = spec.index_rank = sweep.layout.rank;
  s.fault.spec = packed_spec::of(spec.with_numbers(4)).with_kind(fault_kind::unwritten);
  s.fault.data = sweep.layout.data;
  s.fault.set_numbers(static_cast<int64_t>(count), sweep.count, least, sweep.site_number);
  visit_index(sweep.layout, first, [&](int d, int64_t index) {
    s.fault.dims[d] = {index + sweep.first_index, sweep.layout.extents[d] + sweep.first_index};
  });
  sweep.place.record_in(s.fault.place);
  write_context(s, context);
  commit_slot(&s);
}

// Fills an output, or scans it. A scan keeps its totals in the launch's entry in the log, so this
// does nothing for a launch that found no free entry.
template <class = void>
static __global__ void sweep_output(const __grid_constant__ output_sweep sweep,
                                    launch_phase phase) {
  channel_with_launches* const c = connected_channel();
  const unsigned entry = c != nullptr ? entry_of(c->launches, sweep.key) : launch_entry_count;
  if (entry == launch_entry_count) return;
  launch_claim& claim = c->launches.entries[entry];
  const word seed = scramble(claim.run.started);  // So each replay of a graph has its own pattern.

  word count = 0;
  int64_t first = 0;
  bool is_copying = false;
  const int64_t step = int64_t{gridDim.x} * blockDim.x;
  for (int64_t n = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; n < sweep.count; n += step) {
    if (sweep_element(sweep, n, seed, phase, is_copying) && count++ == 0) first = n;
  }
  if (phase == launch_phase::before) {
    __threadfence();  // A programmatic dependent launch need not wait for this kernel's writes.
    return;
  }

  if (is_copying) {
    ::atomicAdd(&claim.copied_count, word{1});
    __threadfence();
  }
  if (count != 0) {
    ::atomicAdd(&claim.unwritten_count, count);
    ::atomicMax(&claim.first_unwritten_from_end, static_cast<word>(sweep.count - first));
    __threadfence();
  }
  __syncthreads();
  if (threadIdx.x != 0 || ::atomicAdd(&claim.blocks_done, word{1}) + 1 != gridDim.x) return;

  // The last block to finish has the totals.
  __threadfence();
  claim.blocks_done = 0;
  count = ::atomicExch(&claim.unwritten_count, word{0});
  first =
      sweep.count - static_cast<int64_t>(::atomicExch(&claim.first_unwritten_from_end, word{0}));
  const bool has_copied = ::atomicExch(&claim.copied_count, word{0}) != 0;
  const word least = has_copied ? sweep.least_if_copying : sweep.least_to_report;
  if (count >= least) report_unwritten(sweep, count, least, first);
}

// Its initialiser lists the kernel for load_added_kernels, as the program starts.
template <class Unused>
static const void* const listed_sweep_kernel = list_added_kernel<added_sweep>(sweep_output<Unused>);

// Taking the address of listed_sweep_kernel instantiates it. Its value is not used, since a launch
// in a static initialiser may come before it is set.
template <class Unused>
static const void* sweep_kernel_of_this_file() {
  [[maybe_unused]] const auto* const listed_at_start = &listed_sweep_kernel<Unused>;
  return reinterpret_cast<const void*>(sweep_output<Unused>);
}

}  // namespace faultline::detail
