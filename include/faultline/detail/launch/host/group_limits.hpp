// Finds the limit that a launch's cluster or its cooperative grid breaks. The grid and the block
// have already passed limits.hpp.
#pragma once

#include <faultline/detail/launch/host/limits.hpp>

namespace faultline::detail {

// The most blocks in a cluster that every device with clusters allows.
inline constexpr uint64_t portable_cluster_size = 8;

FAULTLINE_COLD broken_limit cluster_too_large(uint64_t blocks, uint64_t most, const char* fix) {
  return {blocks, 1, most,
          "The cluster has " + std::to_string(blocks) + " blocks" + exceeds(most) + fix};
}

inline std::optional<broken_limit> broken_cluster_limit(const launch_request& request,
                                                        const kernel_facts& kernel) {
  const launch_geometry& geometry = request.geometry;
  const bool is_given = volume_of(geometry.cluster) != 0;
  const bool is_required = volume_of(kernel.required_cluster) != 0;
  if (!is_given && !is_required) {
    return broken_limit{0, 1, portable_cluster_size,
                        "The kernel has __cluster_dims__(), and the launch gives no cluster. Add "
                        "cudaLaunchAttributeClusterDimension to its configuration."};
  }
  const auto& cluster = is_given ? geometry.cluster : kernel.required_cluster;
  // A kernel with __block_size__ is launched with a block of 1, and its grid then counts clusters.
  const bool may_count_clusters = is_required && volume_of(geometry.block) == 1;
  for (int axis = 0; axis < 3; ++axis) {
    const uint64_t size = cluster[axis];
    const uint64_t required = kernel.required_cluster[axis];
    if (is_required && size != required) {
      return broken_limit{size, required, required,
                          size_is("cluster", axis, size) +
                              ", and the kernel's __cluster_dims__ has " +
                              std::to_string(required) + ". Give the same size, or none."};
    }
    const uint64_t blocks = geometry.grid[axis];
    if (blocks % size != 0 && !may_count_clusters) {
      const uint64_t rounded = (blocks / size + 1) * size;
      return broken_limit{blocks, rounded, rounded,
                          size_is("grid", axis, blocks) +
                              ", which is not a multiple of the cluster's " + std::to_string(size) +
                              ". Round it up to " + std::to_string(rounded) +
                              ", and let the extra blocks do no work."};
    }
  }
  const uint64_t blocks = volume_of(cluster);
  if (blocks > portable_cluster_size && !kernel.allows_large_cluster) {
    return cluster_too_large(blocks, portable_cluster_size,
                             "Use a smaller one, or first call cudaFuncSetAttribute(kernel, "
                             "cudaFuncAttributeNonPortableClusterSizeAllowed, 1).");
  }
  if (blocks > portable_cluster_size) {
    const auto most =
        static_cast<uint64_t>(request.calls.largest_cluster(request.kernel, geometry));
    if (most != 0 && blocks > most) {
      return cluster_too_large(blocks, most, "Use a smaller one, or blocks that need less.");
    }
  }
  if (blocks > 1 && !request.calls.inspect_device().has_clusters) {
    return cluster_too_large(blocks, 1, "This device has no clusters, which need sm_90.");
  }
  return std::nullopt;
}

inline std::optional<broken_limit> broken_cooperative_limit(const launch_request& request) {
  const device_facts device = request.calls.inspect_device();
  const uint64_t blocks = volume_of(request.geometry.grid);
  const int each = request.calls.blocks_per_multiprocessor(request.kernel, request.geometry);
  const uint64_t most = static_cast<uint64_t>(each) * static_cast<uint64_t>(device.multiprocessors);
  if (most != 0 && blocks > most) {
    return broken_limit{blocks, 1, most,
                        "The cooperative grid has " + std::to_string(blocks) + " blocks" +
                            exceeds(most) + "All must run at once, and each of " +
                            std::to_string(device.multiprocessors) +
                            " multiprocessors has room for " + std::to_string(each) +
                            ". Size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor in "
                            "this build, since a checked kernel uses more registers."};
  }
  if (device.has_cooperative_launches) return std::nullopt;
  return broken_limit{
      blocks, 0, 0, "This device has no cooperative launches. Split the kernel at each grid sync."};
}

inline std::optional<broken_limit> first_broken_group_limit(const launch_request& request,
                                                            const kernel_facts& kernel) {
  const bool has_cluster = volume_of(request.geometry.cluster) != 0 ||
                           volume_of(kernel.required_cluster) != 0 || kernel.needs_cluster;
  std::optional<broken_limit> limit;
  if (has_cluster) limit = broken_cluster_limit(request, kernel);
  if (!limit && request.geometry.is_cooperative) limit = broken_cooperative_limit(request);
  return limit;
}

}  // namespace faultline::detail
