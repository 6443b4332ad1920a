// A stand-in for cuBLAS's products of real numbers: gemm, gemv and dot.
#include <cublas_v2.h>

#include <algorithm>

#include "libraries/matrix_product.hpp"

using namespace emulator;

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
};

namespace {

template <class T>
cublasStatus_t set_field(cublasHandle_t handle, T cublasContext::* field, T value) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  handle->*field = value;
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t get_field(cublasHandle_t handle, T cublasContext::* field, T* result) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!result) return CUBLAS_STATUS_INVALID_VALUE;
  *result = handle->*field;
  return CUBLAS_STATUS_SUCCESS;
}

void require_real_floats(const char* call, std::initializer_list<cudaDataType> types) {
  for (const cudaDataType type : types) {
    if (!is_real_float(type)) {
      stop(join({"unsupported data type ", decimal(type), " in ", call,
                 ": expected half, bfloat16, float or double"}));
    }
  }
}

// The type of alpha and beta.
cudaDataType scalar_type(const char* call, cublasComputeType_t computation) {
  switch (computation) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32: return CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return CUDA_R_64F;
    default: break;
  }
  // cuBLAS also takes a data type here, as it did before CUDA 11, and PyTorch passes one.
  const auto type = static_cast<cudaDataType>(computation);
  if (is_real_float(type)) return type;
  stop(join({"unsupported compute type ", decimal(computation), " in ", call}));
}

scalar scalar_at(cublasHandle_t handle, const void* pointer, cudaDataType type) {
  if (handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE) return {0, pointer, type};
  return {read_number(pointer, type)};
}

// A matrix as cuBLAS is given it: stored by columns, and perhaps to be transposed.
struct operand {
  cublasOperation_t operation;
  const void* data;
  cudaDataType type;
  int leading;
  s64 batch_step = 0;

  bool holds(int rows, int columns) const {
    return leading >= std::max(1, operation == CUBLAS_OP_N ? rows : columns);
  }
  matrices layout() const {
    if (operation == CUBLAS_OP_N) return {data, type, 1, leading, batch_step};
    return {data, type, leading, 1, batch_step};
  }
};

// A vector, as a matrix of one row or one column. With a negative step it is stored backwards.
matrices vector_at(const void* data, cudaDataType type, int count, int step) {
  const s64 last = step < 0 && count > 0 ? s64{1 - count} * step : 0;
  return {static_cast<const u8*>(data) + last * element_bytes(type), type, step, step};
}

cublasStatus_t launch(cublasHandle_t handle, const matrix_product& product) {
  const u64 results = product.rows * product.columns * product.batches;
  if (results == 0) return CUBLAS_STATUS_SUCCESS;
  const cudaError_t status =
      cudaEmulatorLaunchHostKernel({product, results * product.depth}, handle->stream);
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t gemm(const char* call, cublasHandle_t handle, int m, int n, int k, int batches,
                    cudaDataType scalars, const void* alpha, const operand& a, const operand& b,
                    const void* beta, const operand& c) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  require_real_floats(call, {a.type, b.type, c.type});
  if (std::min({m, n, k, batches}) < 0 || !alpha || !beta || !a.holds(m, k) || !b.holds(k, n) ||
      !c.holds(m, n)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  return launch(handle, {m, n, k, batches, scalar_at(handle, alpha, scalars), a.layout(),
                         b.layout(), scalar_at(handle, beta, scalars), c.layout()});
}

cublasStatus_t gemv(cublasHandle_t handle, int m, int n, const void* alpha, const operand& a,
                    const void* x, int x_step, const void* beta, void* y, int y_step) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (m < 0 || n < 0 || a.leading < std::max(1, m) || x_step == 0 || y_step == 0 || !alpha || !beta)
    return CUBLAS_STATUS_INVALID_VALUE;
  if (m == 0 || n == 0) return CUBLAS_STATUS_SUCCESS;
  if (a.operation != CUBLAS_OP_N) std::swap(m, n);
  return launch(handle, {m, 1, n, 1, scalar_at(handle, alpha, a.type), a.layout(),
                         vector_at(x, a.type, n, x_step), scalar_at(handle, beta, a.type),
                         vector_at(y, a.type, m, y_step)});
}

// Waits for a product of one element, and brings it to the host.
cublasStatus_t launch_for_host(cublasHandle_t handle, matrix_product product, void* result) {
  const std::size_t bytes = element_bytes(product.c.type);
  void* on_device = nullptr;
  if (cudaMallocAsync(&on_device, bytes, handle->stream) != cudaSuccess)
    return CUBLAS_STATUS_ALLOC_FAILED;
  product.c.data = on_device;
  const bool done = launch(handle, product) == CUBLAS_STATUS_SUCCESS &&
                    cudaMemcpyAsync(result, on_device, bytes, cudaMemcpyDeviceToHost,
                                    handle->stream) == cudaSuccess &&
                    cudaStreamSynchronize(handle->stream) == cudaSuccess;
  cudaFreeAsync(on_device, handle->stream);
  return done ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (!handle) return CUBLAS_STATUS_INVALID_VALUE;
  int device = 0;
  if (cudaGetDevice(&device) != cudaSuccess) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return set_field(handle, &cublasContext::stream, stream);
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return get_field(handle, &cublasContext::stream, stream);
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return set_field(handle, &cublasContext::pointer_mode, mode);
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return get_field(handle, &cublasContext::pointer_mode, mode);
}

// A math mode only allows less precision, so it changes nothing here.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return set_field(handle, &cublasContext::math_mode, mode);
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return get_field(handle, &cublasContext::math_mode, mode);
}

// No product needs a workspace here.
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void*, std::size_t) {
  return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t a_operation,
                                          cublasOperation_t b_operation, int m, int n, int k,
                                          const void* alpha, const void* a, cudaDataType a_type,
                                          int lda, long long a_step, const void* b,
                                          cudaDataType b_type, int ldb, long long b_step,
                                          const void* beta, void* c, cudaDataType c_type, int ldc,
                                          long long c_step, int batches,
                                          cublasComputeType_t computation, cublasGemmAlgo_t) {
  return gemm(__func__, handle, m, n, k, batches, scalar_type(__func__, computation), alpha,
              {a_operation, a, a_type, lda, a_step}, {b_operation, b, b_type, ldb, b_step}, beta,
              {CUBLAS_OP_N, c, c_type, ldc, c_step});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t a_operation,
                            cublasOperation_t b_operation, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t computation,
                            cublasGemmAlgo_t) {
  return gemm(__func__, handle, m, n, k, 1, scalar_type(__func__, computation), alpha,
              {a_operation, a, a_type, lda}, {b_operation, b, b_type, ldb}, beta,
              {CUBLAS_OP_N, c, c_type, ldc});
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t a_operation,
                                         cublasOperation_t b_operation, int m, int n, int k,
                                         const float* alpha, const float* a, int lda,
                                         long long a_step, const float* b, int ldb,
                                         long long b_step, const float* beta, float* c, int ldc,
                                         long long c_step, int batches) {
  return gemm(__func__, handle, m, n, k, batches, CUDA_R_32F, alpha,
              {a_operation, a, CUDA_R_32F, lda, a_step}, {b_operation, b, CUDA_R_32F, ldb, b_step},
              beta, {CUBLAS_OP_N, c, CUDA_R_32F, ldc, c_step});
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t a_operation,
                                         cublasOperation_t b_operation, int m, int n, int k,
                                         const double* alpha, const double* a, int lda,
                                         long long a_step, const double* b, int ldb,
                                         long long b_step, const double* beta, double* c, int ldc,
                                         long long c_step, int batches) {
  return gemm(__func__, handle, m, n, k, batches, CUDA_R_64F, alpha,
              {a_operation, a, CUDA_R_64F, lda, a_step}, {b_operation, b, CUDA_R_64F, ldb, b_step},
              beta, {CUBLAS_OP_N, c, CUDA_R_64F, ldc, c_step});
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t a_operation,
                           cublasOperation_t b_operation, int m, int n, int k, const float* alpha,
                           const float* a, int lda, const float* b, int ldb, const float* beta,
                           float* c, int ldc) {
  return cublasSgemmStridedBatched(handle, a_operation, b_operation, m, n, k, alpha, a, lda, 0, b,
                                   ldb, 0, beta, c, ldc, 0, 1);
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t a_operation,
                           cublasOperation_t b_operation, int m, int n, int k, const double* alpha,
                           const double* a, int lda, const double* b, int ldb, const double* beta,
                           double* c, int ldc) {
  return cublasDgemmStridedBatched(handle, a_operation, b_operation, m, n, k, alpha, a, lda, 0, b,
                                   ldb, 0, beta, c, ldc, 0, 1);
}

cublasStatus_t cublasSgemv(cublasHandle_t handle, cublasOperation_t operation, int m, int n,
                           const float* alpha, const float* a, int lda, const float* x, int x_step,
                           const float* beta, float* y, int y_step) {
  return gemv(handle, m, n, alpha, {operation, a, CUDA_R_32F, lda}, x, x_step, beta, y, y_step);
}

cublasStatus_t cublasDgemv(cublasHandle_t handle, cublasOperation_t operation, int m, int n,
                           const double* alpha, const double* a, int lda, const double* x,
                           int x_step, const double* beta, double* y, int y_step) {
  return gemv(handle, m, n, alpha, {operation, a, CUDA_R_64F, lda}, x, x_step, beta, y, y_step);
}

cublasStatus_t cublasDotEx(cublasHandle_t handle, int n, const void* x, cudaDataType x_type,
                           int x_step, const void* y, cudaDataType y_type, int y_step, void* result,
                           cudaDataType result_type, cudaDataType) {
  if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!result) return CUBLAS_STATUS_INVALID_VALUE;
  require_real_floats(__func__, {x_type, y_type, result_type});
  const matrices row = vector_at(x, x_type, n, x_step);
  const matrices column = vector_at(y, y_type, n, y_step);
  const matrix_product dot{
      1, 1, std::max(n, 0), 1, {1}, row, column, {0}, {result, result_type, 1, 1}};
  return handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE ? launch(handle, dot)
                                                            : launch_for_host(handle, dot, result);
}

cublasStatus_t cublasSdot(cublasHandle_t handle, int n, const float* x, int x_step, const float* y,
                          int y_step, float* result) {
  return cublasDotEx(handle, n, x, CUDA_R_32F, x_step, y, CUDA_R_32F, y_step, result, CUDA_R_32F,
                     CUDA_R_32F);
}

cublasStatus_t cublasDdot(cublasHandle_t handle, int n, const double* x, int x_step,
                          const double* y, int y_step, double* result) {
  return cublasDotEx(handle, n, x, CUDA_R_64F, x_step, y, CUDA_R_64F, y_step, result, CUDA_R_64F,
                     CUDA_R_64F);
}

}  // extern "C"
