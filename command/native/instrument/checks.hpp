// One list of all that a function still has to test as it runs.
#pragma once

#include "groups.hpp"

namespace faultline_run {

// Of a group of accesses, or else of an index.
struct check {
  int position = 0;
  const group* accesses = nullptr;
  const index_check* index = nullptr;
  int covering_loop = no_loop;  // The test ahead of this loop can show that it will pass.
};

// In the order of their positions.
inline std::vector<check> all_checks(const std::vector<group>& groups,
                                     const std::vector<index_check>& indices) {
  std::vector<check> all;
  all.reserve(groups.size() + indices.size());
  for (const group& each : groups) all.push_back({each.position, &each, nullptr});
  for (const index_check& each : indices) all.push_back({each.position, nullptr, &each});
  std::stable_sort(all.begin(), all.end(),
                   [](const check& a, const check& b) { return a.position < b.position; });
  return all;
}

}  // namespace faultline_run
