// The interface of the log of calls, which places a crash in a PyTorch program. operators/ has the
// log. PyTorch's operators (torch/) and Triton's launches (triton/) are told to it through this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <faultline/detail/runtime/channel/caller_observer.hpp>

namespace faultline_run {

// Its texts are never freed. The rest need only last for the call that it is given to.
struct tensor_view {
  const char* name;  // Null if it has none.
  int item;          // Its position in an argument that is a list, or -1.
  const char* type;  // "float32"
  int rank;
  const std::int64_t* sizes;
  const std::int64_t* strides;  // In elements.
  const void* data;             // Null if the call's device and the host cannot just read it.
  bool is_on_host;
  std::int64_t storage_bytes;  // From `data` on. A program may have shrunk the storage.
};

enum class call_kind : unsigned char {
  aten_operator,  // Nothing inside one is logged.
  other_operator,
  backward_node,  // Only the search for NaNs logs these.
  triton_launch,
  prebuilt_launch,
  graph_replay,
};

// Whether other calls, and Python code, may run inside one.
inline bool may_enclose(call_kind kind) {
  return kind == call_kind::other_operator || kind == call_kind::backward_node;
}

inline constexpr int current_device = -1;

struct call {
  call_kind kind;
  const char* name;  // Never freed. For a prebuilt launch it is the kernel's symbol.
  int device;
  void* stream;
  const tensor_view* tensors = nullptr;
  std::size_t tensor_count = 0;
  const char* model_line = nullptr;  // As in triton_site.
};

// What a kernel asserts of each element of one argument. Its texts are never freed.
struct value_range {
  enum class numbers : unsigned char { integers, probabilities, weights };

  numbers kind = numbers::integers;  // The second are from 0 to 1, and the third any finite >= 0.
  std::int64_t low = 0;              // For integers. Both ends are allowed.
  std::int64_t high = 0;
  std::int64_t ignored = 0;      // One more integer that is allowed, if it is outside those.
  const char* source = nullptr;  // The argument that gives the range.
  int dimension = -1;            // Of `source`, or -1 if the range comes from all of it.
  const char* advice = nullptr;
};

// Each function is about the calling thread. None takes the GIL or waits for the device.
class call_log : public faultline::detail::caller_observer {
 public:
  // If this returns true, the call is open until end().
  virtual bool begin(const call& begun) = 0;
  virtual void end() = 0;

  // These look at a tensor of the innermost open call, in its stream's order. The first returns
  // false if it cannot. Of several arguments with a bad value, the one that was scanned last
  // counts.
  virtual bool scan_argument(const tensor_view& tensor, const value_range& range) = 0;
  virtual bool seeks_nans() const = 0;
  virtual void scan_input(const tensor_view& tensor) = 0;
  virtual void scan_number(double input) = 0;
  // With `may_be_unfilled`, a NaN that the inputs had too is not reported.
  virtual void scan_result(const tensor_view& tensor, bool may_be_unfilled) = 0;

  // Autograd knows a node by the thread that made it, and a number that counts in that thread.
  virtual void note_forward(std::uint64_t thread, std::int64_t number) = 0;
  virtual void enter_backward(const char* node, std::uint64_t thread, std::int64_t number) = 0;
  virtual void leave_backward() = 0;
  virtual bool is_in_built_in_node() = 0;  // One that has called no Python code to get here.

  // pybind11 has converted this tensor, for a function that may launch a kernel.
  virtual void note_bound_tensor(const tensor_view& tensor) = 0;

 protected:
  ~call_log() = default;
};

}  // namespace faultline_run
