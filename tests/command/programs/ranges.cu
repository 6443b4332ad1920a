// The ranges given to asynchronous copies and to wmma. See cases.cuh.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/barrier>

#include "cases.cuh"

namespace cg = cooperative_groups;
using namespace nvcuda;

__global__ void pipeline(const float* in, float* out, int step) {
  __shared__ __align__(16) float staged[6];
  if (threadIdx.x == 0) {
    __pipeline_memcpy_async(&staged[4 * step], &in[4], 16);  // faults in pipeline: write staged[4] of [6]
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[0] = staged[1];
  }
}

__global__ void barrier(const float* in, float* out, int step) {
  __shared__ float staged[8];
  __shared__ std::uint64_t state;
  auto& done = reinterpret_cast<cuda::barrier<cuda::thread_scope_block>&>(state);
  if (threadIdx.x == 0) {
    init(&done, 1);
    cuda::memcpy_async(staged, in + 56 + step, cuda::aligned_size_t<4>(32), done);  // faults in barrier: read x[64] of [64]
    done.arrive_and_wait();
    out[0] = staged[7];
  }
}

__global__ void group_bytes(const float* in, float* out, int step) {
  __shared__ float staged[n];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, staged, in + step, sizeof staged);  // faults in group_bytes: read x[64] of [64]
  cg::wait(block);
  out[threadIdx.x] = staged[threadIdx.x];
}

__global__ void group_elements(const float* in, float* out, int step) {
  __shared__ float staged[8];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, staged, 8 + step, in, 2 * n);  // faults in group_elements: write staged[8] of [8]
  cg::wait(block);
  out[threadIdx.x] = staged[threadIdx.x % 8];
}

// The emulator has only square tiles, so those of other shapes are loaded only to fault.
__global__ void square_tile(const float*, float* out, int step) {
  __shared__ __align__(32) float sums[15 * 24 + 16];
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> c;
  wmma::fill_fragment(c, 2.0f);
  wmma::store_matrix_sync(sums + 8 * step, c, 24, wmma::mem_row_major);  // faults in square_tile: write sums[8] of [376]
  __syncthreads();
  out[threadIdx.x] = sums[375];
}

// A tile of 32 by 16, whose rows are 24 apart, spans 31 * 24 + 16 = 760 elements.
__global__ void tile_load(const float*, float* out, int step) {
  __shared__ __align__(32) half tiles[760];
  if (step == 0) return;
  wmma::fragment<wmma::matrix_a, 32, 8, 16, half, wmma::row_major> a;
  wmma::load_matrix_sync(a, tiles + 16 * step, 24);  // faults in tile_load: read tiles[16] of [760]
  out[threadIdx.x] = __half2float(a.x[0]);
}

// By columns, one of 32 by 8 whose columns are 40 apart spans 7 * 40 + 32 = 312.
__global__ void tile_store(const float*, float* out, int step) {
  __shared__ __align__(32) float sums[312];
  if (step == 0) return;
  wmma::fragment<wmma::accumulator, 32, 8, 16, float> c;
  wmma::fill_fragment(c, 2.0f);
  wmma::store_matrix_sync(&sums[8 * step], c, 40, wmma::mem_col_major);  // faults in tile_store: write sums[8] of [312]
  __syncthreads();
  out[threadIdx.x] = sums[311];
}

int main(int, char** arguments) {
  return run_case(arguments, {CASE_OF(pipeline), CASE_OF(barrier), CASE_OF(group_bytes),
                              CASE_OF(group_elements), CASE_OF(square_tile), CASE_OF(tile_load), CASE_OF(tile_store)});
}
