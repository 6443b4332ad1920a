// Runs the workloads.
//
//   --count                   runs each workload once at its small size, for the emulator to count
//   --list                    prints the device, and the workloads that can be timed on it
//   --time NAME...            times the baseline and the port of each, in turns
//   --time-baselines NAME...  times the baselines alone
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <future>
#include <optional>
#include <stdexcept>

#include "records.hpp"
#include "replay.hpp"
#include "workload.hpp"

namespace {

// The emulator would take hours at a GPU's sizes, so it times the small ones to test this program.
bool is_timed(const bench::workload& w) { return w.counted == emulator::active(); }

const bench::workload& timed_workload(const std::string& name) {
  for (const bench::workload& w : bench::workloads()) {
    if (is_timed(w) && w.name == name) return w;
  }
  throw std::invalid_argument("there is no workload \"" + name + "\". --list names them.");
}

// The measured times of a workload's baseline, or of its port.
class samples {
 public:
  // The first run loads the kernels, and the next says how many runs fill a repetition. One
  // repetition of short runs is thrown away, while the GPU's clock rises.
  explicit samples(const bench::enqueue_function& enqueue) : graph(enqueue) {
    constexpr double repetition_seconds = 0.02;
    constexpr double max_runs = 2000;
    graph.run();
    runs_ = static_cast<int>(std::min(std::ceil(repetition_seconds / graph.run()), max_runs));
    if (runs_ > 1) graph.run(runs_);
  }

  void take_one() { seconds.push_back(graph.run(runs_)); }

  const bench::replay graph;
  std::vector<double> seconds;

 private:
  int runs_ = 1;
};

void time_job(const std::string& name, const bench::job& job, bool with_port) {
  samples baseline(job.baseline);
  std::optional<samples> port;
  if (with_port && job.port) port.emplace(job.port);
  for (int n = 0; n < bench::repetitions; ++n) {
    baseline.take_one();
    if (port) port->take_one();
  }

  bench::record result("kernel_time");
  result.text("workload", name).number("bytes", job.bytes).number("flops", job.flops);
  result.numbers("baseline_seconds", baseline.seconds);
  if (port) {
    result.numbers("port_seconds", port->seconds);
    result.number("added_kernels", port->graph.nodes() - baseline.graph.nodes());
  }
  result.print();
}

// Making random inputs takes far longer than the kernels do, so each workload has a thread for it.
// All have finished before anything is timed.
void time_workloads(const std::vector<std::string>& names, bool with_ports) {
  bench::print_device();
  std::vector<std::future<bench::job>> jobs;
  jobs.reserve(names.size());
  for (const std::string& name : names) {
    jobs.push_back(std::async(std::launch::async, timed_workload(name).prepare));
  }
  for (const auto& job : jobs) job.wait();
  faultline::check(cudaDeviceSynchronize());
  for (std::size_t n = 0; n < names.size(); ++n) {
    std::fprintf(stderr, "timing %s\n", names[n].c_str());
    time_job(names[n], jobs[n].get(), with_ports);
  }
}

void list_workloads() {
  bench::print_device();
  for (const bench::workload& w : bench::workloads()) {
    if (is_timed(w)) bench::record("workload").text("name", w.name).print();
  }
}

void run_counted_workloads() {
  for (const bench::workload& w : bench::workloads()) {
    if (!w.counted) continue;
    std::fprintf(stderr, "workload %s\n", w.name.c_str());
    const bench::job job = w.prepare();
    bench::replay(job.baseline).run();
    if (job.port) bench::replay(job.port).run();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string option = argc > 1 ? argv[1] : "";
  if (option == "--count") {
    run_counted_workloads();
  } else if (option == "--list") {
    list_workloads();
  } else if (option == "--time" || option == "--time-baselines") {
    time_workloads({argv + 2, argv + argc}, option == "--time");
  } else {
    std::fputs("usage: benchmarks --count|--list|--time NAME...|--time-baselines NAME...\n",
               stderr);
    return 2;
  }
} catch (const std::exception& e) {
  std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
