// cuBLAS and NVRTC. On the emulator this program runs under the script `run`.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_bf16.h>
#include <dlfcn.h>

#include <cmath>
#include <vector>

#include "child.hpp"
#include "driver.hpp"
#include "emulator/control.hpp"

namespace {

template <class T>
class on_device {
 public:
  on_device(std::initializer_list<double> values) : size_(values.size()) {
    const std::vector<T> converted(values.begin(), values.end());
    REQUIRE(cudaMalloc(reinterpret_cast<void**>(&data), size_ * sizeof(T)) == cudaSuccess);
    REQUIRE(cudaMemcpy(data, converted.data(), size_ * sizeof(T), cudaMemcpyDefault) ==
            cudaSuccess);
  }

  bool holds(const std::vector<float>& expected) const {
    std::vector<T> values(size_);
    REQUIRE(cudaMemcpy(values.data(), data, size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
    return std::vector<float>(values.begin(), values.end()) == expected;
  }

  T* data = nullptr;

 private:
  std::size_t size_;
};

cublasHandle_t new_handle() {
  cublasHandle_t handle = nullptr;
  REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  return handle;
}

constexpr auto plain = CUBLAS_OP_N;
constexpr auto transposed = CUBLAS_OP_T;
constexpr auto success = CUBLAS_STATUS_SUCCESS;
constexpr float zero = 0;
constexpr float one = 1;
constexpr float two = 2;

// | 1 2 3 |   | 1  0 |   |  7 -1 |
// | 4 5 6 | * | 0  1 | = | 16 -1 |
//             | 2 -1 |
template <class T, class Scalar>
void check_gemm_ex(cudaDataType type, cublasComputeType_t computation) {
  const on_device<T> a{1, 4, 2, 5, 3, 6};
  const on_device<T> b{1, 0, 2, 0, 1, -1};
  const on_device<T> c{1, 1, 1, 1};
  const Scalar alpha = 2;
  const Scalar beta = -1;
  CHECK(cublasGemmEx(new_handle(), plain, plain, 2, 2, 3, &alpha, a.data, type, 2, b.data, type, 3,
                     &beta, c.data, type, 2, computation, CUBLAS_GEMM_DEFAULT) == success);
  CHECK(c.holds({13, 31, -3, -3}));
}

template <class Signature>
Signature* nvrtc_function(const char* name) {
  const std::string library = "libnvrtc.so." + std::to_string(CUDA_VERSION / 1000);
  return reinterpret_cast<Signature*>(dlsym(dlopen(library.c_str(), RTLD_NOW), name));
}

}  // namespace

TEST_CASE("gemm in each type") {
  check_gemm_ex<float, float>(CUDA_R_32F, CUBLAS_COMPUTE_32F);
  check_gemm_ex<double, double>(CUDA_R_64F, CUBLAS_COMPUTE_64F);
  check_gemm_ex<__half, float>(CUDA_R_16F, CUBLAS_COMPUTE_32F);
  check_gemm_ex<__half, __half>(CUDA_R_16F, CUBLAS_COMPUTE_16F);
  check_gemm_ex<__nv_bfloat16, float>(CUDA_R_16BF, CUBLAS_COMPUTE_32F);
}

TEST_CASE("gemm transposes, steps over padding, and does not read c if beta is 0") {
  const on_device<float> a{1, 2, 3, NAN, 4, 5, 6};
  const on_device<float> b{1, 0, 0, 1, 2, -1};
  const on_device<float> c{NAN, NAN, 99, NAN, NAN};
  const auto multiply = [&](int lda) {
    return cublasSgemm(new_handle(), transposed, transposed, 2, 2, 3, &one, a.data, lda, b.data, 2,
                       &zero, c.data, 3);
  };
  CHECK(multiply(4) == success);
  CHECK(c.holds({7, 16, 99, -1, -1}));
  CHECK(multiply(2) == CUBLAS_STATUS_INVALID_VALUE);
}

TEST_CASE("a batch of products") {
  const on_device<float> rows{1, 2, 0, 3, 4};
  const on_device<float> column{10, 1};
  const on_device<float> c{0, 0};
  CHECK(cublasSgemmStridedBatched(new_handle(), plain, plain, 1, 1, 2, &one, rows.data, 1, 3,
                                  column.data, 2, 0, &zero, c.data, 1, 1, 2) == success);
  CHECK(c.holds({12, 34}));
}

TEST_CASE("gemv and dot, with vectors that have gaps or run backwards") {
  cublasHandle_t handle = new_handle();
  const on_device<float> a{1, 4, 2, 5, 3, 6};
  const on_device<float> x{1, 10, 100};
  const on_device<float> y{1, 1, 1};
  CHECK(cublasSgemv(handle, plain, 2, 3, &one, a.data, 2, x.data, -1, &two, y.data, 2) == success);
  CHECK(y.holds({125, 1, 458}));
  CHECK(cublasSgemv(handle, transposed, 2, 3, &one, a.data, 2, x.data, 1, &zero, y.data, 1) ==
        success);
  CHECK(y.holds({41, 52, 63}));

  float dot = 0;
  CHECK(cublasSdot(handle, 3, a.data, 2, x.data, 1, &dot) == success);
  CHECK(dot == 321);
  REQUIRE(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE) == success);
  CHECK(cublasSdot(handle, 3, a.data + 1, 2, x.data, 1, y.data) == success);
  CHECK(y.holds({654, 52, 63}));
}

TEST_CASE("a captured product runs with the graph, and reads its device scalars then") {
  cublasHandle_t handle = new_handle();
  const on_device<float> scalars{0, 0};
  const on_device<float> a{3};
  const on_device<float> c{1};
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  REQUIRE(cublasSetStream(handle, stream) == success);
  REQUIRE(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE) == success);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) == cudaSuccess);
  CHECK(cublasSgemm(handle, plain, plain, 1, 1, 1, scalars.data, a.data, 1, a.data, 1,
                    scalars.data + 1, c.data, 1) == success);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  CHECK(c.holds({1}));
  REQUIRE(cudaMemcpy(scalars.data, &two, sizeof two, cudaMemcpyDefault) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  REQUIRE(cudaGraphLaunch(executable, stream) == cudaSuccess);
  CHECK(c.holds({18}));
}

SCENARIO_CASE("a product past the end") {
  const on_device<float> a{1, 2, 3};
  CHECK(cublasSgemm(new_handle(), plain, plain, 1, 1, 4, &one, a.data, 1, a.data, 4, &zero, a.data,
                    1) == success);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

SCENARIO_CASE("unknown in cuBLAS") { cublasSscal(new_handle(), 0, &one, nullptr, 1); }

SCENARIO_CASE("unknown in cuBLASLt") { cublasLtMatmulPreferenceCreate(nullptr); }

SCENARIO_CASE("complex gemm") { check_gemm_ex<float, float>(CUDA_C_32F, CUBLAS_COMPUTE_32F); }

SCENARIO_CASE("cuDNN") { reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "cudnnCreate"))(); }

TEST_CASE("what a library cannot do is reported" * doctest::skip(!emulator::active())) {
  check_passes("a product past the end", "");
  check_stops("unknown in cuBLAS", "unknown call cublasSscal_v2");
  check_stops("unknown in cuBLASLt", "unknown call cublasLtMatmulPreferenceCreate");
  check_stops("complex gemm", "unsupported data type 4 in cublasGemmEx");
  check_stops("cuDNN", "cuDNN cannot be emulated");
}

TEST_CASE("machine code from NVRTC runs") {
  on_device<float> out{0};
  cudaDeviceProp device{};
  REQUIRE(cudaGetDeviceProperties(&device, 0) == cudaSuccess);
  const std::string target = "-arch=sm_" + std::to_string(device.major * 10 + device.minor);
  const char* option = target.c_str();
  const char* source = R"(extern "C" __global__ void set(float* out) { *out = 8; })";

  void* program = nullptr;
  std::size_t bytes = 0;
  REQUIRE(nvrtc_function<int(void**, const char*, const char*, int, void*, void*)>(
              "nvrtcCreateProgram")(&program, source, "set.cu", 0, nullptr, nullptr) == 0);
  REQUIRE(nvrtc_function<int(void*, int, const char**)>("nvrtcCompileProgram")(program, 1,
                                                                               &option) == 0);
  REQUIRE(nvrtc_function<int(void*, std::size_t*)>("nvrtcGetCUBINSize")(program, &bytes) == 0);
  std::vector<char> cubin(bytes);
  REQUIRE(nvrtc_function<int(void*, char*)>("nvrtcGetCUBIN")(program, cubin.data()) == 0);

  CUmodule code = nullptr;
  CUfunction kernel = nullptr;
  void* arguments[] = {static_cast<void*>(&out.data)};
  REQUIRE(DRIVER(cuModuleLoadData)(&code, cubin.data()) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuModuleGetFunction)(&kernel, code, "set") == CUDA_SUCCESS);
  CHECK(DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) ==
        CUDA_SUCCESS);
  CHECK(out.holds({8}));
}
