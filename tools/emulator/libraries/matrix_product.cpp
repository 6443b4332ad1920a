// Multiplies matrices on the host, in any of four floating types.
#include "libraries/matrix_product.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <optional>
#include <vector>

namespace emulator {
namespace {

void write_number(void* on_host, cudaDataType type, double value) {
  switch (type) {
    case CUDA_R_64F: *static_cast<double*>(on_host) = value; break;
    case CUDA_R_32F: *static_cast<float*>(on_host) = static_cast<float>(value); break;
    case CUDA_R_16F: *static_cast<__half*>(on_host) = __double2half(value); break;
    default: *static_cast<__nv_bfloat16*>(on_host) = __double2bfloat16(value);
  }
}

// One matrix of a batch, in the host bytes that stand for it.
class host_matrix {
 public:
  host_matrix(const memory_lookup& memory, const matrices& all, s64 batch, s64 rows, s64 columns,
              bool to_write)
      : type_(all.type),
        row_bytes_(all.row_step * element_bytes(type_)),
        column_bytes_(all.column_step * element_bytes(type_)) {
    const s64 down = (rows - 1) * row_bytes_;
    const s64 across = (columns - 1) * column_bytes_;
    const s64 lowest = std::min<s64>(down, 0) + std::min<s64>(across, 0);
    const s64 bytes = std::abs(down) + std::abs(across) + element_bytes(type_);
    const u64 first =
        reinterpret_cast<u64>(all.data) + batch * all.batch_step * element_bytes(type_);
    if (first % element_bytes(type_) != 0) return;
    if (u8* found = memory(reinterpret_cast<void*>(first + lowest), bytes, to_write))
      first_ = found - lowest;
  }

  bool exists() const { return first_ != nullptr; }
  double get(s64 row, s64 column) const { return read_number(at(row, column), type_); }
  void set(s64 row, s64 column, double value) const { write_number(at(row, column), type_, value); }

 private:
  u8* at(s64 row, s64 column) const { return first_ + row * row_bytes_ + column * column_bytes_; }

  cudaDataType type_;
  s64 row_bytes_;
  s64 column_bytes_;
  u8* first_ = nullptr;
};

std::optional<double> value_of(const scalar& factor, const memory_lookup& memory) {
  if (!factor.on_device) return factor.value;
  const u8* found = memory(factor.on_device, element_bytes(factor.type), false);
  if (!found) return std::nullopt;
  return read_number(found, factor.type);
}

// Adds a * b for one batch to `sums`, which is stored by columns.
bool add_product(const matrix_product& p, const memory_lookup& memory, s64 batch,
                 std::vector<double>& sums) {
  const host_matrix a(memory, p.a, batch, p.rows, p.depth, false);
  const host_matrix b(memory, p.b, batch, p.depth, p.columns, false);
  if (!a.exists() || !b.exists()) return false;
  std::vector<double> a_column(p.rows);
  for (s64 k = 0; k < p.depth; ++k) {
    for (s64 row = 0; row < p.rows; ++row) a_column[row] = a.get(row, k);
    for (s64 column = 0; column < p.columns; ++column) {
      const double factor = b.get(k, column);
      for (s64 row = 0; row < p.rows; ++row) sums[column * p.rows + row] += a_column[row] * factor;
    }
  }
  return true;
}

}  // namespace

bool is_real_float(cudaDataType type) {
  return type == CUDA_R_16F || type == CUDA_R_16BF || type == CUDA_R_32F || type == CUDA_R_64F;
}

s64 element_bytes(cudaDataType type) {
  switch (type) {
    case CUDA_R_64F: return 8;
    case CUDA_R_32F: return 4;
    default: return 2;
  }
}

double read_number(const void* on_host, cudaDataType type) {
  switch (type) {
    case CUDA_R_64F: return *static_cast<const double*>(on_host);
    case CUDA_R_32F: return *static_cast<const float*>(on_host);
    case CUDA_R_16F: return __half2float(*static_cast<const __half*>(on_host));
    default: return __bfloat162float(*static_cast<const __nv_bfloat16*>(on_host));
  }
}

bool matrix_product::operator()(const memory_lookup& memory) const {
  const std::optional<double> scale = value_of(alpha, memory);
  const std::optional<double> kept = value_of(beta, memory);
  if (!scale || !kept) return false;
  for (s64 batch = 0; batch < batches; ++batch) {
    const host_matrix result(memory, c, batch, rows, columns, true);
    if (!result.exists()) return false;
    std::vector<double> sums(rows * columns);
    if (depth != 0 && *scale != 0 && !add_product(*this, memory, batch, sums)) return false;
    for (s64 column = 0; column < columns; ++column) {
      for (s64 row = 0; row < rows; ++row) {
        const double old = *kept == 0 ? 0 : *kept * result.get(row, column);
        result.set(row, column, *scale * sums[column * rows + row] + old);
      }
    }
  }
  return true;
}

}  // namespace emulator
