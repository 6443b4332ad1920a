// fl::launch with a cudaLaunchConfig_t. The emulator has no clusters and no cooperative launches,
// so there a launch that keeps every limit is refused for that, and only a GPU runs it.
#include <cooperative_groups.h>

#include "support/launches.cuh"

namespace attributes {

__global__ void number_blocks(fl::span<int> out, const int& first) {
  out[blockIdx.x] = first + static_cast<int>(blockIdx.x);  // faults
}

__global__ void after_primary(fl::span<const int> in, fl::span<int> out) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  out[threadIdx.x] = in[threadIdx.x] + 1;
}

__global__ void idle() {}
__global__ void __cluster_dims__(2, 1, 1) in_pairs() {}
#ifdef __NVCC__  // clang needs the dimensions.
__cluster_dims__()
#endif
    __global__ void in_any_cluster() {
}

// Each block reads its neighbour's shared memory.
__global__ void exchange(fl::span<int> out) {
#if __CUDA_ARCH__ >= 900
  __shared__ fl::array<int, 1> mine;
  const auto cluster = cooperative_groups::this_cluster();
  mine[0] = static_cast<int>(blockIdx.x);
  cluster.sync();
  const int* const theirs =
      cluster.map_shared_rank(fl::checked_raw(mine + 0, 1), cluster.block_rank() ^ 1);
  out[blockIdx.x] = *theirs;
  cluster.sync();
#endif
}

// Each block reads what the next one wrote.
__global__ void rotate(fl::span<int> scratch, fl::span<int> out) {
  scratch[blockIdx.x] = static_cast<int>(blockIdx.x);
  cooperative_groups::this_grid().sync();
  out[blockIdx.x] = scratch[(blockIdx.x + 1) % gridDim.x];
}

struct configuration {
  dim3 grid;
  dim3 block;
  cudaLaunchAttribute attribute;

  operator cudaLaunchConfig_t() { return {grid, block, 0, nullptr, &attribute, 1}; }
};

configuration in_clusters(dim3 grid, dim3 cluster) {
  configuration c{grid, 32, {}};
  c.attribute.id = cudaLaunchAttributeClusterDimension;
  c.attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  return c;
}

configuration cooperative(unsigned blocks, unsigned threads) {
  configuration c{blocks, threads, {}};
  c.attribute.id = cudaLaunchAttributeCooperative;
  c.attribute.val.cooperative = 1;
  return c;
}

configuration dependent(unsigned blocks, unsigned threads) {
  configuration c{blocks, threads, {}};
  c.attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  c.attribute.val.programmaticStreamSerializationAllowed = 1;
  return c;
}

int of_device(cudaDeviceAttr attribute) {
  int value = 0;
  fl::check(cudaDeviceGetAttribute(&value, attribute, 0));
  return value;
}

// Checks the refusal, and on a device that has the feature that CUDA would have refused too.
void check_refused(void (*kernel)(), configuration c, cudaDeviceAttr feature, const char* says) {
  const fl::fault f = refused([&] { fl::launch(kernel, c)(); });
  INFO(f);
  CHECK(f.kind == kind::bad_launch);
  CHECK(contains(f.message, says));
  if (of_device(feature) == 0) return;
  const cudaLaunchConfig_t config = c;
  CHECK(cudaLaunchKernelEx(&config, kernel) != cudaSuccess);
  CHECK(cudaGetLastError() != cudaSuccess);
}

TEST_CASE("a programmatic dependent launch gives its result, with its output checked") {
  const device_buffer<int> first(std::vector{5}), middle(4), last(4);
  const fl::span<int> between(middle.data(), 4, "between"), out(last.data(), 4, "out");
  const auto chain = [&](unsigned threads) {
    return [&, threads] {
      fl::launch(number_blocks, dependent(4, 1))(between, *first.data());
      fl::launch(after_primary, dependent(1, threads))(between, fl::writes_all(out));
    };
  };
  passes(chain(4));
  CHECK(last.to_host() == std::vector{6, 7, 8, 9});
  if (!checked) return;
  CHECK(unwritten(chain(3)).index == numbers{3});
  const fl::fault f =
      fault_of([&] { fl::launch(number_blocks, dependent(5, 1))(between, *first.data()); });
  CHECK(expect(f, kind::out_of_bounds, "between", {4}, {4}).kernel == "attributes::number_blocks");
  CHECK(contains(refused([] { fl::launch(idle, dependent(0, 1))(); }).message, "grid.x is 0"));
}

TEST_CASE("each limit of a cluster is refused" * if_checked()) {
  constexpr cudaDeviceAttr clusters = cudaDevAttrClusterLaunch;
  check_refused(idle, in_clusters({4, 6}, {2, 4}), clusters,
                "grid.y is 6, which is not a multiple of the cluster's 4. Round it up to 8");
  check_refused(idle, in_clusters(16, 16), clusters,
                "16 blocks, which exceeds the limit of 8. Use a smaller one, or first call");
  check_refused(in_pairs, in_clusters(4, 4), clusters, "the kernel's __cluster_dims__ has 2");
  check_refused(in_pairs, dependent(3, 32), clusters, "grid.x is 3, which is not a multiple");
  check_refused(in_any_cluster, dependent(2, 32), clusters, "the launch gives no cluster");
  CHECK(contains(refused([] { fl::launch(in_pairs, 3, 32)(); }).message, "Round it up to 4"));
}

TEST_CASE("a cluster runs where the device has clusters") {
  const device_buffer<int> data(4);
  if (of_device(cudaDevAttrClusterLaunch) != 0) {
    const fl::span<int> out(data.data(), 4, "out");
    passes([&] { fl::launch(exchange, in_clusters(4, 2))(fl::writes_all(out)); });
    CHECK(data.to_host() == std::vector{1, 0, 3, 2});
    passes([] { fl::launch(in_pairs, 4, 32)(); });
    fl::check(
        cudaFuncSetAttribute(in_any_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    passes([] { fl::launch(in_any_cluster, in_clusters(16, 16))(); });
    if (checked) {
      check_refused(in_any_cluster, in_clusters(64, 64), cudaDevAttrClusterLaunch, "64 blocks");
    }
  } else if (checked) {
    check_refused(idle, in_clusters(4, 2), cudaDevAttrClusterLaunch, "has no clusters");
  }
  passes([] { fl::launch(idle, in_clusters(3, 1))(); });
}

TEST_CASE("a cooperative grid runs up to the blocks that fit at once") {
  int each = 0;
  fl::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, idle, 256, 0));
  const auto most = static_cast<unsigned>(each * of_device(cudaDevAttrMultiProcessorCount));
  REQUIRE(most > 0);
  constexpr cudaDeviceAttr feature = cudaDevAttrCooperativeLaunch;
  if (checked) {
    const std::string says = "which exceeds the limit of " + std::to_string(most) + ". All must";
    check_refused(idle, cooperative(most + 1, 256), feature, says.c_str());
  }
  if (of_device(feature) != 0) {
    passes([&] { fl::launch(idle, cooperative(most, 256))(); });
    const device_buffer<int> scratch(3), data(3);
    const fl::span<int> out(data.data(), 3, "out");
    passes(
        [&] { fl::launch(rotate, cooperative(3, 1))({scratch.data(), 3}, fl::writes_all(out)); });
    CHECK(data.to_host() == std::vector{1, 2, 0});
  } else if (checked) {
    check_refused(idle, cooperative(most, 256), feature, "has no cooperative launches");
  }
}

}  // namespace attributes
