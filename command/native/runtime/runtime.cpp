// The host's runtime for instrumented code. The command merges this object into each one that it
// builds, so no link needs a new flag, and the program reports its faults when it is run alone.
#include <fcntl.h>

#include <faultline/runtime.cpp>  // NOLINT(bugprone-suspicious-include)
#include <map>
#include <set>

#include "known_ranges.hpp"

namespace faultline_run {

namespace fl = faultline::detail;

// The libraries of a process share this, so that a pointer keeps its bound from one to the next.
struct FAULTLINE_VISIBLE run_state {
  std::mutex mutex;
  known_ranges ranges;
  std::map<const void*, checked_copy> checked_copies;  // By the original kernel's address.
  std::set<std::string> texts;  // Type names that must outlive their tensors, and notices given.
  std::map<std::string, std::string, std::less<>> kernel_names;  // By symbol.
  bool bound_by_storage = fl::read_choice("FAULTLINE_BOUNDS", {"reach", "storage"}, 0) == 1;
  bool has_launched = false;
  std::atomic<bool> device_was_reset{false};
  std::atomic<bool> reads_graphs{false};

  static run_state& get() {
    static run_state* const state = [] {
      pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                     [] { get().mutex.unlock(); });
      return new run_state;
    }();
    return *state;
  }
};

namespace {

// Gives access to the state, and holds its mutex meanwhile.
class locked_state {
 public:
  // fl::process() keeps this library loaded, and so the names that the state points to.
  locked_state() : state_((fl::process(), run_state::get())), lock_(state_.mutex) {}
  run_state* operator->() const { return &state_; }

 private:
  run_state& state_;
  std::scoped_lock<std::mutex> lock_;
};

constexpr const char* from_allocation = "inferred from the size that was allocated";
constexpr const char* from_storage = "inferred from the tensor's storage";
constexpr const char* from_span = "inferred from the tensor's shape and strides";
constexpr const char* from_span_inside_storage =
    "inferred from the tensor's shape and strides. The address is still inside its storage: if the "
    "kernel is meant to access that, run with --bounds storage.";

launch_entry make_entry(std::uint64_t pointer, const chosen_bound& chosen, bool bound_by_storage) {
  const known_range& range = chosen.range;
  const auto binding = [&](const char* note) {
    const auto& [name, file, line] = range.source;
    return fl::process().bindings.add(name, file, line, range.type, note);
  };
  const bool by_span = range.is_tensor && !bound_by_storage;
  const char* const whole = range.is_tensor ? from_storage : from_allocation;
  const int number = binding(by_span ? from_span : whole);
  return {pointer,
          by_span ? range.bound : range.storage,
          chosen.neighbour_below,
          chosen.neighbour_above,
          range.storage,
          number,
          by_span ? binding(from_span_inside_storage) : number,
          range.element_size,
          chosen.origin_is_certain};
}

// Returns false if the pointer has no known bound, or the table is full.
bool add_entry(launch_table& table, std::uint64_t pointer, const argument_source& source) {
  if (table.count == launch_table::max_entries) return false;
  const locked_state state;
  const std::optional<chosen_bound> chosen = state->ranges.choose(pointer, source);
  if (chosen) table.entries[table.count++] = make_entry(pointer, *chosen, state->bound_by_storage);
  return chosen.has_value();
}

// Any word of a struct may be a pointer. Returns false if one is, and has no known bound.
bool add_members(launch_table& table, const launch_argument& argument,
                 bool (*is_cuda_memory)(const void*)) {
  bool all_known = true;
  for (size_t at = 0; at + sizeof(void*) <= argument.object_bytes; at += sizeof(void*)) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(argument.object) + at, sizeof word);
    if (word == 0 || add_entry(table, word, {0, "", "", 0, nullptr})) continue;
    all_known &= !is_cuda_memory(reinterpret_cast<const void*>(word));
  }
  return all_known;
}

void notice_once(const source_name& kernel, const std::string& what) {
  const std::string text = fl::escape(fl::place_text(kernel.file, kernel.line) + ": " + what);
  if (locked_state()->texts.insert(text).second) fl::print_notice(text);
}

// Sets up fault reporting, and tells `faultline run` that checked code has run.
void prepare_launch() {
  const bool was_reset = run_state::get().device_was_reset.exchange(false);
  fl::process().connect(was_reset ? fl::connect_mode::repairing
                                  : fl::connect_mode::creating_context);
  if (std::exchange(locked_state()->has_launched, true)) return;
  const std::string folder = fl::environment("FAULTLINE_RUN_FOLDER");
  const int mark = folder.empty() ? -1 : creat((folder + "/launched").c_str(), 0666);
  if (mark >= 0) close(mark);
}

}  // namespace

namespace runtime {

void note_tensor(const tensor_memory& tensor, const source_name& source) {
  known_range range;
  range.watch.reset(tensor.watch);
  range.storage = {fl::address_of(tensor.storage), tensor.storage_bytes};
  range.bound = {range.storage.begin + tensor.first_element * tensor.element_size,
                 tensor.span * tensor.element_size};
  range.source = source;
  range.element_size = static_cast<std::uint32_t>(tensor.element_size);
  range.is_tensor = true;
  if (tensor.storage == nullptr) return;

  std::string dtype = tensor.dtype;
  for (char& c : dtype) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const locked_state state;
  range.type = state->texts.insert("T = " + dtype).first->c_str();
  state->ranges.add(std::move(range));
}

pending_allocation& this_thread_allocation() {
  thread_local pending_allocation allocation{};
  return allocation;
}

void note_allocation(const source_name& source) {
  const pending_allocation& allocation = this_thread_allocation();
  known_range range;
  std::memcpy(&range.bound.begin, fl::as_bytes(allocation.pointer_variable), sizeof(void*));
  range.bound.bytes = allocation.size * (allocation.pitch != nullptr ? *allocation.pitch : 1);
  range.storage = range.bound;
  range.source = source;
  range.type = allocation.type;
  range.element_size = static_cast<std::uint32_t>(allocation.element_size);
  range.id = allocation_id(range.bound.begin);
  if (range.bound.begin != 0) locked_state()->ranges.add(std::move(range));
}

void forget_allocation(const volatile void* pointer) {
  locked_state()->ranges.forget(fl::address_of(pointer));
}

void note_device_reset() {
  locked_state()->ranges.forget_allocations();
  run_state::get().device_was_reset = true;
}

const source_name*& this_thread_launch_site() {
  thread_local const source_name* site = nullptr;
  return site;
}

bool note_graph_reader() { return run_state::get().reads_graphs = true; }

bool reads_graphs() { return run_state::get().reads_graphs; }

const char* name_as_written(const char* symbol) {
  constexpr std::string_view copy_suffix = "_faultline";
  const locked_state state;
  auto known = state->kernel_names.find(symbol);
  if (known == state->kernel_names.end()) {
    std::string name = fl::kernel_name(symbol);
    const size_t end = std::min(name.find('<'), name.size());
    const size_t suffix = name.rfind(copy_suffix, end);
    if (suffix != std::string::npos && suffix + copy_suffix.size() == end) {
      name.erase(suffix, copy_suffix.size());
    }
    known = state->kernel_names.emplace(symbol, name).first;
  }
  return known->second.c_str();
}

void register_checked_copy(const void* kernel, const checked_copy& copy) {
  locked_state()->checked_copies[kernel] = copy;
}

checked_copy checked_copy_of(const void* kernel) { return locked_state()->checked_copies[kernel]; }

launch_table describe_launch(const source_name& kernel,
                             std::initializer_list<launch_argument> arguments,
                             bool (*is_cuda_memory)(const void*)) {
  prepare_launch();
  launch_table table{};
  std::string unknown;
  for (const launch_argument& argument : arguments) {
    const argument_source& source = argument.source;
    if (source.position < launch_table::max_arguments) {
      table.first_entry[source.position] = static_cast<unsigned char>(table.count);
    }
    const std::uint64_t pointer = fl::address_of(argument.pointer);
    const bool is_known = pointer != 0 ? add_entry(table, pointer, source)
                                       : add_members(table, argument, is_cuda_memory);
    if (is_known) continue;
    unknown.append(unknown.empty() ? "" : ", ").append(pointer != 0 ? "" : "a member of ");
    const bool has_name = source.parameter[0] != '\0';
    unknown += has_name ? source.parameter : "number " + std::to_string(source.position + 1);
  }
  if (!unknown.empty()) {
    notice_once(kernel, "no known bound, and so no check, for these arguments of " +
                            std::string(kernel.name) + ": " + unknown);
  }
  return table;
}

void prepare_launch_without_bounds(const source_name& kernel) {
  prepare_launch();
  notice_once(kernel, "no known bound, and so no check, for any argument of " +
                          std::string(kernel.name) + ": this kind of launch cannot carry bounds");
}

}  // namespace runtime
}  // namespace faultline_run
