#include "moving.hpp"

#include "everyday_problem.hpp"
#include "workload.hpp"

namespace {

using moving::launchers;

// A row's sums are one for each thread, and a column's is one number.
enum class sums_of : unsigned char { columns, rows };

bool add(const std::string& name, moving::launcher launchers::* kernel, sums_of along,
         const std::vector<std::vector<int>>& sizes) {
  return bench::add(
      bench::with_ports ? name + " on pointers" : name, sizes, [=](const auto& size) -> bench::job {
        const int M = size[0], N = size[1], sums = along == sums_of::rows ? M * moving::threads : N;
        const auto p = std::make_shared<everyday::dense_problem>(M * N, M * N, sums);
        const auto with = [=](moving::launcher launch) {
          return [=](cudaStream_t on) {
            launch(p->first.data(), p->second.data(), p->result.data(), M, N, on);
          };
        };
        const auto port = [=](cudaStream_t on) { with(moving::pointers.*kernel)(on); };
        return {p, with(moving::baseline.*kernel), port, 8.0 * M * N + 4.0 * sums, 2.0 * M * N};
      });
}

bool add_all() {
  const std::vector<std::vector<int>> wide{{64, 256}, {128, 1 << 18}};
  return add("walk_columns", &launchers::walk_columns, sums_of::columns, wide) &&
         add("step_rows", &launchers::step_rows, sums_of::columns, wide) &&
         add("take_rows", &launchers::take_rows, sums_of::columns, wide) &&
         add("within_rows", &launchers::within_rows, sums_of::rows, {{2, 8192}, {4096, 8192}});
}

[[maybe_unused]] const bool registered = add_all();

}  // namespace
