// One device's end of the log: the host memory that its streams write, and the calls of the driver
// that make them do so. That memory is read with plain loads, and outlives a crash.
#pragma once

#include <sys/mman.h>

#include <vector>

#include "../driver/channel.hpp"
#include "scan.hpp"

namespace faultline_run::operators {

// What the inputs held, of the call in whose result a NaN was found.
enum nan_origin : unsigned char { finite_inputs, infinite_input, nan_input };

// A result's scan writes to one of these tables of findings. Those for finite inputs come first,
// and each is written by one scan. So is the last, and the one for infinities has the latest.
inline constexpr unsigned most_makers = 10;
inline constexpr unsigned infinity_table = most_makers;
inline constexpr unsigned nan_table = most_makers + 1;
inline constexpr unsigned nan_table_count = most_makers + 2;

// NOLINTNEXTLINE(performance-enum-size): the kernel reads 32 bits.
enum class scan_role : unsigned { argument, input, result, unfilled_result };

inline constexpr unsigned most_blocks = 512;

// The first element that one block of a scan has found.
struct block_finding {
  found_element element;
  note_number scan;
};

struct findings {
  note_number latest_scan;  // 0 until something is found.
  block_finding blocks[most_blocks];

  note_number scan() const { return __atomic_load_n(&latest_scan, __ATOMIC_ACQUIRE); }

  std::optional<found_element> first_of(note_number wanted) const {
    std::optional<found_element> first;
    for (const block_finding& block : blocks) {
      if (__atomic_load_n(&block.scan, __ATOMIC_ACQUIRE) != wanted) continue;
      if (!first || block.element.position < first->position) first = block.element;
    }
    return first;
  }
};

// Each call has a word of its own, so threads, streams and a graph's branches need no order among
// them. It holds twice the call's number once the call has begun, and one more once it has ended.
inline constexpr unsigned mark_count = 2 * recent_notes;
inline unsigned slot_of(note_number call) {
  return (is_captured(call) ? recent_notes : 0) + call % recent_notes;
}

struct shared_page {
  std::uint32_t marks[mark_count];
  findings of_arguments;
  findings of_nans[nan_table_count];
};

// kernels.ptx has these numbers.
static_assert(sizeof(block_finding) == 24 && sizeof(findings) == 12296 && 2 * mark_count == 65536);
static_assert(sizeof(element_layout) == 152 && sizeof(key_range) == 32 && most_makers == 10);

struct scan_request {
  element_layout layout;
  key_range range;
  scan_role role;
  note_number scan;
  note_number call;
  unsigned least_origin;  // What the host has seen of the call's inputs.
  unsigned table;         // For a NaN from finite inputs.
};

// Makes a context current, unless it is null, until the end of a scope.
class pushed_context {
 public:
  explicit pushed_context(void* context)
      : context_(context != nullptr && driver().push_context(context) == 0 ? context : nullptr) {}
  pushed_context(const pushed_context&) = delete;
  ~pushed_context() {
    if (context_ != nullptr) driver().pop_context(&context_);
  }

 private:
  void* context_;
};

// The functions that return an int give a CUresult, and need the device's context to be current.
class device_log {
 public:
  void* context = nullptr;  // The device's primary one.

  int open(const char* kernels_file) {
    // It is never unmapped, and shared so that a fork leaves it in place: see mailbox_pool.hpp.
    constexpr int out_of_memory = 2;
    void* const pages = mmap(nullptr, sizeof(shared_page), PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return out_of_memory;
    void* module = nullptr;
    int status = driver().pin(pages, sizeof(shared_page), driver_functions::mapped_to_device);
    if (status == 0) status = driver().mapped_address(&page_on_device_, pages, 0);
    if (status == 0) status = driver().load_module(&module, kernels_file);
    if (status == 0) status = driver().find_function(&mark_kernel_, module, "faultline_mark");
    if (status == 0) status = driver().find_function(&scan_kernel_, module, "faultline_scan");
    if (status == 0) page_ = static_cast<const shared_page*>(pages);
    return status;
  }

  // Null until it is open.
  const shared_page* page() const { return page_; }

  int mark(void* stream, note_number call, bool has_ended) const {
    device_address place = page_on_device_ + sizeof(std::uint32_t) * slot_of(call);
    std::uint32_t value = 2 * call + (has_ended ? 1 : 0);
    if (!is_captured(call)) return driver().write_in_stream(stream, place, value, 0);
    void* parameters[] = {&place, &value};
    return launch(mark_kernel_, 1, 1, stream, parameters);
  }

  int scan(void* stream, scan_request request) const {
    constexpr std::uint64_t most_threads = 256;
    const std::uint64_t threads = std::min(request.layout.count, most_threads);
    const std::uint64_t blocks = (request.layout.count - 1) / threads + 1;
    unsigned slot = slot_of(request.call);
    device_address found =
        page_on_device_ + (request.role == scan_role::argument ? offsetof(shared_page, of_arguments)
                                                               : offsetof(shared_page, of_nans));
    void* parameters[] = {&request.layout,       &request.range, &request.role,
                          &request.scan,         &request.call,  &slot,
                          &request.least_origin, &request.table, &found};
    return launch(scan_kernel_, std::min<std::uint64_t>(blocks, most_blocks), threads, stream,
                  parameters);
  }

  bool has_begun(note_number call) const { return mark_at(slot_of(call)) / 2 == call; }
  bool has_ended(note_number call) const { return mark_at(slot_of(call)) == 2 * call + 1; }

  std::vector<note_number> running_calls() const {
    std::vector<note_number> calls;
    for (unsigned slot = 0; slot < mark_count; ++slot) {
      const std::uint32_t mark = mark_at(slot);
      if (mark != 0 && mark % 2 == 0) calls.push_back(mark / 2);
    }
    std::sort(calls.begin(), calls.end());
    return calls;
  }

 private:
  std::uint32_t mark_at(unsigned slot) const {
    return __atomic_load_n(&page()->marks[slot], __ATOMIC_ACQUIRE);
  }

  static int launch(void* kernel, unsigned blocks, unsigned threads, void* stream,
                    void** parameters) {
    const driver_launch_config config{{blocks, 1, 1}, {threads, 1, 1}, 0, stream, nullptr, 0};
    return driver().launch(&config, kernel, parameters, nullptr);
  }

  std::atomic<const shared_page*> page_{nullptr};
  device_address page_on_device_ = 0;
  void* mark_kernel_ = nullptr;
  void* scan_kernel_ = nullptr;
};

}  // namespace faultline_run::operators
