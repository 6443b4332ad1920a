#include "accesses.hpp"

#include <algorithm>
#include <cstdio>

namespace faultline_run {
namespace {

using shape = ptx::operand::shape;

constexpr int max_steps_back = 8;  // How far a search follows a value through copies of it.

// The instruction that computed a value, before any copy or conversion of it.
const instruction* source_of(const function& f, value v) {
  const instruction* found = f.only_definition(v);
  for (int step = 0; step < max_steps_back && found != nullptr; ++step) {
    const bool is_copy = is_one_of(found->opcode, {"mov", "cvta", "cvt"}) &&
                         found->operands.size() == 2 && found->operands[1].values.size() == 1;
    if (!is_copy || f.bits_of(found->at(1)) == 0) break;
    found = f.only_definition(found->at(1));
  }
  return found;
}

std::optional<std::int64_t> constant_in(const function& f, value v) {
  const instruction* const source = source_of(f, v);
  if (source != nullptr && source->opcode == "mov") v = source->at(1);
  return v.is_number() ? std::optional(v.number) : std::nullopt;
}

// The constant that a value is whenever it is not 0. Each mask of a copy may add a selp with 0.
std::optional<std::int64_t> value_unless_zero(const function& f, value v, int steps) {
  if (const std::optional<std::int64_t> constant = constant_in(f, v)) return constant;
  const instruction* const choice = source_of(f, v);
  if (choice == nullptr || choice->opcode != "selp" || steps == 0) return std::nullopt;
  const auto a = value_unless_zero(f, choice->at(1), steps - 1);
  const auto b = value_unless_zero(f, choice->at(2), steps - 1);
  if (!a || !b || (*a != 0 && *b != 0 && *a != *b)) return std::nullopt;
  return *a != 0 ? a : b;
}

// Whether a value is `x & mask`, for a mask below `width`, or the negative of that.
bool is_low_bits(const function& f, value v, std::int64_t width) {
  const instruction* source = source_of(f, v);
  if (source != nullptr && source->opcode == "neg") source = source_of(f, source->at(1));
  if (source == nullptr || source->opcode != "and" || !source->at(2).is_number()) return false;
  return source->at(2).number > 0 && source->at(2).number < width;
}

// Whether an address is `p & -width` or `p - (p & mask)`.
bool is_rounded_down(const function& f, value base, std::int64_t width) {
  const instruction* const source = source_of(f, base);
  if (source == nullptr || width < 2) return false;
  const value right = source->at(2);
  if (source->opcode == "and" && right.is_number()) {
    const std::int64_t mask =
        f.bits_of(source->at(0)) == 32 ? static_cast<std::int32_t>(right.number) : right.number;
    return mask < 0 && ~mask < width;
  }
  if (source->opcode == "sub") return is_low_bits(f, right, width);
  const auto is_subtracted = [&](value v) {
    const instruction* const term = source_of(f, v);
    return term != nullptr && term->opcode == "neg" && is_low_bits(f, v, width);
  };
  return source->opcode == "add" && (is_subtracted(right) || is_subtracted(source->at(1)));
}

class access_finder {
 public:
  access_finder(const function& f, const instruction& i) : f_(f), i_(i) {
    for (const std::string_view modifier : i.modifiers) {
      if (const auto space = ptx::find_space(modifier)) spaces_.push_back(*space);
    }
    for (const operand& each : i.operands) {
      if (each.form == shape::address) addresses_.push_back(&each);
    }
  }

  std::optional<memory_use> find() {
    const bool has_address =
        i_.is_understood ? !addresses_.empty() : i_.text.find('[') != std::string::npos;
    if (i_.opcode == "wgmma" && i_.has(".mma_async")) {
      return unchecked("wgmma reads shared memory through a descriptor", false);
    }
    if (!has_address || is_named_parameter() || is_hint()) return std::nullopt;
    if (i_.has(".tensor") || i_.opcode == "tensormap") {
      return unchecked("TMA takes its bounds from a tensor map", true);
    }
    if (is_one_of(i_.opcode, {"tex", "tld4", "txq", "suld", "sust", "sured", "suq"})) {
      return unchecked("it goes through a texture or a surface", true);
    }
    if (i_.opcode == "tcgen05") return unchecked("it is in tensor memory", false);
    const auto is_plain = [](const operand* each) { return each->values.size() == 1; };
    if (i_.is_understood && std::all_of(addresses_.begin(), addresses_.end(), is_plain)) add_all();
    if (found_.accesses.size() == addresses_.size() && i_.is_understood) return found_;
    return unchecked("the instruction is not one that Faultline knows",
                     spaces_.empty() || i_.has(".global"));
  }

 private:
  static memory_use unchecked(std::string_view reason, bool is_global) {
    return {{}, reason, is_global};
  }

  // Arguments and results are passed this way. Only an array in one is read at a computed address.
  bool is_named_parameter() const {
    if (space_of(0) != ptx::space::param) return false;
    if (addresses_.empty()) return true;
    const value base = addresses_.front()->values.front();
    const instruction* const source = source_of(f_, base);
    return f_.bits_of(base) == 0 || (source != nullptr && source->opcode == "mov");
  }

  bool is_hint() const {
    return i_.has(".prefetch") || is_one_of(i_.opcode, {"prefetch", "prefetchu", "applypriority",
                                                        "createpolicy", "fence"});
  }

  ptx::space space_of(std::size_t address) const {
    return spaces_.empty() ? ptx::space::generic : spaces_[std::min(address, spaces_.size() - 1)];
  }

  // Adds the access of the next address that has none yet.
  access& add(std::int64_t width, int alignment, bool is_write) {
    const std::size_t number = found_.accesses.size();
    const value given = addresses_[number]->values.front();
    access& added = found_.accesses.emplace_back();
    added.space = space_of(number);
    added.base = {given.name};
    added.bytes = {i_.place, given.number, given.number, given.number + width, alignment,
                   1,        is_write};
    found_.names_global_memory |= added.space == ptx::space::global;
    return added;
  }

  // As add, for a width that may be in a register. An access of no bytes is not made.
  access& add_sized(value width, int alignment, bool is_write) {
    const std::optional<std::int64_t> constant = constant_in(f_, width);
    if (constant.value_or(0) != 0) return add(*constant, alignment, is_write);
    // A copy that fills with zeros where its source ends has `selp size, 16, 0, is_inside`.
    const std::int64_t size_if_any = value_unless_zero(f_, width, max_steps_back).value_or(0);
    access& added = add(size_if_any, alignment, is_write);
    added.condition = {access_condition::kind::is_not_zero, width};
    if (size_if_any == 0) added.size = width;
    return added;
  }

  void add_mbarrier() {
    add(8, 8, true).space = spaces_.empty() ? space_of(0) : ptx::space::shared;
  }

  void add_all() {
    if (is_one_of(i_.opcode, {"ld", "ldu", "st", "atom", "red", "multimem"})) {
      add_plain_access();
    } else if (i_.opcode == "ldmatrix" || i_.opcode == "stmatrix") {
      add_matrix_rows();
    } else if (i_.opcode == "wmma") {
      add_tile();
    } else if (i_.opcode == "cp" && addresses_.size() > 1 && !i_.has(".cp_mask")) {
      i_.has(".bulk") ? add_bulk_copy() : add_async_copy();
    }
    if (uses_an_mbarrier(i_) && found_.accesses.size() + 1 == addresses_.size()) add_mbarrier();
  }

  void add_plain_access() {
    int lanes = 1;
    int size = 0;
    for (const std::string_view modifier : i_.modifiers) {
      if (is_one_of(modifier, {".v2", ".v4", ".v8"})) lanes = modifier[2] - '0';
      if (const ptx::type* type = ptx::find_type(modifier)) size = static_cast<int>(type->bytes());
    }
    if (size == 0) return;
    const bool is_load = i_.opcode == "ld" || i_.opcode == "ldu" || i_.has(".ld_reduce");
    const int width = lanes * size;
    access& added = add(width, width, !is_load);
    described_access& bytes = added.bytes;
    bytes.element_size = size;
    if (bytes.offset == 0 && is_rounded_down(f_, added.base, width)) {
      // An atomic on one byte is made on the word around it, which need only overlap the buffer.
      bytes.first = width - 1;
      bytes.end = 1;
    } else if (is_load && static_cast<int>(i_.operands[0].values.size()) == lanes) {
      keep_used_lanes(bytes, i_.operands[0].values);
    }
  }

  // nvcc widens three aligned loads into one of four lanes, and ignores the fourth.
  void keep_used_lanes(described_access& bytes, const std::vector<value>& lanes) const {
    const auto is_used = [&](value v) { return !v.is_number() && !f_.names[v.name].users.empty(); };
    const auto first = std::find_if(lanes.begin(), lanes.end(), is_used);
    if (first == lanes.end()) return;
    const auto end = std::find_if(lanes.rbegin(), lanes.rend(), is_used).base();
    bytes.first = bytes.offset + (first - lanes.begin()) * bytes.element_size;
    bytes.end = bytes.offset + (end - lanes.begin()) * bytes.element_size;
  }

  // Each lane gives the address of one row, and the lanes beyond the last row give none.
  void add_matrix_rows() {
    int rows = i_.has(".m16n16") ? 16 : 8;
    if (i_.has(".x2")) rows *= 2;
    if (i_.has(".x4")) rows *= 4;
    access& added = add(16, 16, i_.opcode == "stmatrix");
    added.bytes.element_size = i_.has(".b16") ? 2 : 1;
    if (rows < 32) added.condition = {access_condition::kind::lane_is_below, {-1, rows}};
  }

  void add_tile() {
    int m = 0;
    int n = 0;
    int k = 0;
    int bits = 0;
    for (const std::string_view modifier : i_.modifiers) {
      const std::string word(modifier);
      // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): only some words match.
      std::sscanf(word.c_str(), ".m%dn%dk%d", &m, &n, &k);
      std::sscanf(word.c_str(), ".%*[bfstu]%d", &bits);
      // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
    }
    std::int64_t lines = i_.has(".b") ? k : m;
    std::int64_t length = i_.has(".a") ? k : n;
    if (i_.has(".col")) std::swap(lines, length);
    const auto stride = i_.operands.size() > 2 ? constant_in(f_, i_.at(2)) : length;
    if (lines == 0 || bits == 0 || (!stride && bits < 8)) return;

    // NVIDIA asks for more alignment, which working kernels with padded rows do not have.
    const int element_size = std::max(bits / 8, 1);
    const std::int64_t width = ((lines - 1) * stride.value_or(0) + length) * bits / 8;
    access& added = add(width, std::max(element_size, 4), i_.has(".store"));
    added.bytes.element_size = element_size;
    if (!stride) added.size = i_.at(2);
    added.size_scale = (lines - 1) * element_size;
  }

  void add_bulk_copy() {
    add_sized(i_.at(2), 16, true);
    add_sized(i_.at(2), 16, false);
  }

  // cp.async [to], [from], size {, bytes to read | whether to read none} {, cache policy}
  void add_async_copy() {
    const auto size = static_cast<int>(i_.at(2).number);
    if (size == 0) return;
    add(size, size, true);
    const bool is_limited = i_.operands.size() > (i_.has(".L2::cache_hint") ? 4U : 3U);
    if (is_limited && f_.bits_of(i_.at(3)) != 1) {
      add_sized(i_.at(3), size, false);
      return;
    }
    access& source = add(size, size, false);
    if (is_limited) source.condition = {access_condition::kind::is_false, i_.at(3)};
  }

  const function& f_;
  const instruction& i_;
  std::vector<ptx::space> spaces_;
  std::vector<const operand*> addresses_;
  memory_use found_;
};

}  // namespace

std::optional<memory_use> memory_use_of(const function& f, const instruction& i) {
  return i.opcode.empty() ? std::nullopt : access_finder(f, i).find();
}

const char* name_of(ptx::space space) {
  switch (space) {
    case ptx::space::global: return ".global";
    case ptx::space::constant: return ".const";
    case ptx::space::shared: return ".shared";
    case ptx::space::local: return ".local";
    case ptx::space::param: return ".param";
    default: return "";
  }
}

bool uses_an_mbarrier(const instruction& i) {
  const auto names_one = [](std::string_view word) { return word.rfind(".mbarrier", 0) == 0; };
  return i.opcode == "mbarrier" || std::any_of(i.modifiers.begin(), i.modifiers.end(), names_one);
}

}  // namespace faultline_run
