// Tries to show, from a launch's arguments and geometry alone, that no access of it can be wrong.
// The original kernel can then run, at no cost. Where the proof fails, the checked copy decides.
#pragma once

#include <cstring>
#include <faultline/detail/launch/host/request.hpp>
#include <map>
#include <optional>

#include "../description/module.hpp"
#include "../description/range_arithmetic.hpp"

namespace faultline_run {

// One kernel's. It remembers its answers, since most programs launch the same sizes again.
class launch_prover {
 public:
  explicit launch_prover(launch_proof proof) : proof_(std::move(proof)) {
    for (const formula& each : proof_.formulas) {
      if (each.what == operation::argument) arguments_read_.push_back(&each);
    }
  }
  launch_prover(const launch_prover&) = delete;

  // `buffers` has an entry for each of the kernel's buffer requests.
  bool proves(void** arguments, const faultline::detail::launch_geometry& geometry,
              const std::vector<buffer_entry>& buffers) {
    constexpr std::size_t most_remembered = 256;
    std::vector<std::uint64_t> inputs = inputs_of(arguments, geometry);
    auto known = remembered_.find(inputs);
    if (known == remembered_.end()) {
      if (remembered_.size() == most_remembered) remembered_.clear();
      auto needs = needs_of(ranges_of(inputs));
      known = remembered_.emplace(std::move(inputs), std::move(needs)).first;
    }
    const std::optional<buffer_needs>& needs = known->second;
    return needs && std::all_of(needs->begin(), needs->end(), [&](const auto& each) {
             return each.second.is_met_by(buffers[each.first]);
           });
  }

 private:
  struct buffer_need {
    interval bytes;  // The first, and the one after the last. Both count from the pointer.
    int alignment;

    bool is_met_by(const buffer_entry& buffer) const {
      return buffer.pointer % alignment == 0 && buffer.pointer + bytes.least >= buffer.low &&
             buffer.pointer + bytes.greatest <= buffer.high;
    }
  };
  using buffer_needs = std::map<int, buffer_need>;

  // The launch_sizes, and then each argument that the proof reads.
  std::vector<std::uint64_t> inputs_of(void** arguments,
                                       const faultline::detail::launch_geometry& geometry) const {
    std::vector<std::uint64_t> inputs(launch_sizes + arguments_read_.size());
    std::copy_n(geometry.block, 3, &inputs[block_sizes]);
    std::copy_n(geometry.grid, 3, &inputs[grid_sizes]);
    inputs[dynamic_shared_size] = geometry.shared_bytes;
    std::size_t next = launch_sizes;
    for (const formula* each : arguments_read_) {
      std::memcpy(&inputs[next++],
                  static_cast<const char*>(arguments[each->parameter]) + each->number,
                  each->bits() / 8);
    }
    return inputs;
  }

  std::vector<integer_range> ranges_of(const std::vector<std::uint64_t>& inputs) const {
    std::vector<integer_range> ranges;
    ranges.reserve(proof_.formulas.size());
    std::size_t next_argument = launch_sizes;
    for (const formula& each : proof_.formulas) {
      integer_range range = each.range;
      if (each.what == operation::argument) {
        range = integer_range::exactly(inputs[next_argument++], each.bits());
      } else if (each.what == operation::launch_size) {
        range = integer_range::exactly(inputs[each.number], each.bits());
      } else if (each.what == operation::below_launch_size) {
        range = integer_range::between({0, __int128_t{inputs[each.number]} - 1}, each.bits());
      } else if (!each.is_leaf()) {
        range = range_arithmetic::range_of(each, ranges);
      }
      ranges.push_back(range);
    }
    return ranges;
  }

  // Nothing if no buffers would do.
  std::optional<buffer_needs> needs_of(const std::vector<integer_range>& ranges) const {
    buffer_needs needs;
    for (const proof_claim& claim : proof_.claims) {
      const integer_range& offset = ranges[claim.offset];
      if (offset.is_empty || ranges[claim.is_made].is_always(0)) continue;
      if (1 << offset.zeros < claim.alignment) return std::nullopt;
      const interval offsets = offset.as(/*is_signed=*/true);
      const interval bytes{offsets.least + claim.first, offsets.greatest + claim.end};
      if (claim.buffer < 0) {
        if (bytes.least < 0 || bytes.greatest > ranges[claim.bytes].first) return std::nullopt;
        continue;
      }
      buffer_need& need = needs.try_emplace(claim.buffer, buffer_need{bytes, 1}).first->second;
      need = {
          {std::min(need.bytes.least, bytes.least), std::max(need.bytes.greatest, bytes.greatest)},
          std::max(need.alignment, claim.alignment)};
    }
    return needs;
  }

  launch_proof proof_;
  std::vector<const formula*> arguments_read_;
  std::map<std::vector<std::uint64_t>, std::optional<buffer_needs>> remembered_;
};

}  // namespace faultline_run
