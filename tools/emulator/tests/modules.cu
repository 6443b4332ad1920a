// The driver's modules, in every form of image, and its launches and entry points.
#include <filesystem>
#include <fstream>

#include "child.hpp"
#include "driver.hpp"
#include "harness.cuh"

void launch_compressed_kernel(int* out);

namespace {

// The build leaves the images beside this program.
std::string built_file(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

std::string image_in(const char* name) {
  std::string image;
  image.resize(std::filesystem::file_size(built_file(name)));
  std::ifstream(built_file(name)).read(image.data(), static_cast<std::streamsize>(image.size()));
  return image;
}

class loaded_module {
 public:
  explicit loaded_module(const char* name) {
    REQUIRE(cudaFree(nullptr) == cudaSuccess);
    std::string image = image_in(name);
    REQUIRE(DRIVER(cuModuleLoadData)(&handle, image.c_str()) == CUDA_SUCCESS);
    image.assign(image.size(), '?');
  }
  loaded_module(const loaded_module&) = delete;
  loaded_module& operator=(const loaded_module&) = delete;
  ~loaded_module() { DRIVER(cuModuleUnload)(handle); }

  CUfunction kernel(const char* name = "add_up") const {
    CUfunction found = nullptr;
    REQUIRE(DRIVER(cuModuleGetFunction)(&found, handle, name) == CUDA_SUCCESS);
    return found;
  }

  int registers() const {
    int count = 0;
    REQUIRE(DRIVER(cuFuncGetAttribute)(&count, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel()) ==
            CUDA_SUCCESS);
    return count;
  }

  CUmodule handle = nullptr;
};

// The host compiler lays these out as the kernel's parameters are.
struct add_up_arguments {
  u8 small;
  u64* sum;
  u16 medium;
  u64 large;
};

CUresult launch_one_thread(CUfunction kernel, void** arguments, void** extra = nullptr) {
  return DRIVER(cuLaunchKernel)(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra);
}

u64 sum_of_1_20_300(CUfunction add_up) {
  const buffer<u64> sum(1);
  add_up_arguments given{1, sum.get(), 20, 300};
  void* arguments[] = {&given.small, static_cast<void*>(&given.sum), &given.medium, &given.large};
  REQUIRE(launch_one_thread(add_up, arguments) == CUDA_SUCCESS);
  return sum.read()[0];
}

void* entry_point(const char* name, u64 flags = cudaEnableDefault) {
  void* found = &flags;
  cudaDriverEntryPointQueryResult status{};
  REQUIRE(cudaGetDriverEntryPointByVersion(name, &found, 12000, flags, &status) == cudaSuccess);
  CHECK((status == cudaDriverEntryPointSuccess) == (found != nullptr));
  return found;
}

}  // namespace

TEST_CASE("a module loads from PTX, a fat binary or machine code, and its image may then go") {
  for (const char* name : {"module.ptx", "none.fatbin", "lineinfo.cubin"}) {
    INFO(doctest::String(name));
    CHECK(sum_of_1_20_300(loaded_module(name).kernel()) == 1321);
  }
  CUmodule handle = nullptr;
  CHECK(DRIVER(cuModuleLoad)(&handle, built_file("lineinfo.cubin").c_str()) == CUDA_SUCCESS);
  CHECK(DRIVER(cuModuleUnload)(handle) == CUDA_SUCCESS);
  CHECK(DRIVER(cuModuleLoad)(&handle, built_file("absent").c_str()) == CUDA_ERROR_FILE_NOT_FOUND);
  CHECK(DRIVER(cuModuleLoadData)(&handle, "no code") != CUDA_SUCCESS);
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("PTX and machine code that zstd or LZ4 has compressed are as they were before") {
  const int registers = loaded_module("none.fatbin").registers();
  REQUIRE(registers < 32);  // A kernel with no machine code reports 32.
  for (const char* name : {"size.fatbin", "speed.fatbin"}) {
    INFO(doctest::String(name));
    const std::string image = image_in(name);
    const bool has_zstd_frame = image.find("\x28\xB5\x2F\xFD") != std::string::npos;
    CHECK(has_zstd_frame == (name == std::string("size.fatbin")));
    CHECK(image.size() < image_in("none.fatbin").size() / 2);
    const loaded_module compressed(name);
    CHECK(sum_of_1_20_300(compressed.kernel()) == 1321);
    CHECK(compressed.registers() == registers);
  }
}

TEST_CASE("a compressed file of the program") {
  const buffer<int> out(1);
  launch_compressed_kernel(out.get());
  CHECK(out.read()[0] == 1);
}

SCENARIO_CASE("an uncompressed file of the program") {
  CHECK(on_device<int>(1, [] __device__(int) { return 7; })[0] == 7);
}

EMULATED_CASE("zstd or LZ4 is needed only once compressed code is used") {
  const std::string broken = "LD_LIBRARY_PATH=" + built_file("broken") + ":$LD_LIBRARY_PATH";
  check_passes("an uncompressed file of the program", broken);
  check_stops("a compressed file of the program", ".so.1 did not load: install it", broken);
}

SCENARIO_CASE("machine code alone") { const loaded_module bare("bare.cubin"); }

EMULATED_CASE("machine code that carries no PTX is told how to build") {
  check_stops("machine code alone", "no PTX: build it with -lineinfo");
}

SCENARIO_CASE("compute capability 8.6") {
  cudaDeviceProp properties{};
  REQUIRE(cudaGetDeviceProperties(&properties, 0) == cudaSuccess);
  CHECK(properties.major == 8);
  CHECK(properties.minor == 6);
  CHECK(sum_of_1_20_300(loaded_module("none.fatbin").kernel()) == 1321);
  CUmodule handle = nullptr;
  CHECK(DRIVER(cuModuleLoadData)(&handle, image_in("lineinfo.cubin").c_str()) ==
        CUDA_ERROR_NO_BINARY_FOR_GPU);
}

EMULATED_CASE("a setting chooses the compute capability") {
  check_passes("compute capability 8.6", "CUDA_EMULATOR_ARCHITECTURE=86");
  check_stops("compute capability 8.6", "expected a whole number",
              "CUDA_EMULATOR_ARCHITECTURE=8.6");
}

TEST_CASE("each load of a module has variables of its own, which go when it is unloaded") {
  const loaded_module first("module.ptx");
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  {
    const loaded_module second("module.ptx");
    const auto get_global = DRIVER(cuModuleGetGlobal_v2);
    const u32 offset = 5000;
    CUfunction absent = nullptr;
    CHECK(DRIVER(cuModuleGetFunction)(&absent, second.handle, "offset") == CUDA_ERROR_NOT_FOUND);
    CHECK(get_global(&address, &bytes, second.handle, "add_up") == CUDA_ERROR_NOT_FOUND);
    REQUIRE(get_global(&address, &bytes, second.handle, "offset") == CUDA_SUCCESS);
    CHECK(bytes == sizeof offset);
    CHECK(DRIVER(cuMemcpyHtoD_v2)(address, &offset, sizeof offset) == CUDA_SUCCESS);
    CHECK(sum_of_1_20_300(second.kernel()) == 5321);
    CHECK(DRIVER(cuFuncSetAttribute)(second.kernel(), CUfunction_attribute(31), 1) ==
          CUDA_ERROR_INVALID_VALUE);
    const u32 later = 7000;
    CHECK(DRIVER(cuMemcpyHtoDAsync_v2)(address, &later, sizeof later, nullptr) == CUDA_SUCCESS);
    CHECK(sum_of_1_20_300(second.kernel()) == 7321);
  }
  CHECK(sum_of_1_20_300(first.kernel()) == 1321);
  if (emulator::active())
    CHECK(DRIVER(cuMemGetAddressRange_v2)(nullptr, &bytes, address) == CUDA_ERROR_NOT_FOUND);
}

TEST_CASE("a launch may have its arguments in one buffer") {
  const loaded_module code("module.ptx");
  const buffer<u64> sum(1);
  add_up_arguments given{2, sum.get(), 40, 600};
  std::size_t bytes = sizeof given;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &given, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  CHECK(launch_one_thread(code.kernel(), nullptr, extra) == CUDA_SUCCESS);
  CHECK(sum.read()[0] == 1642);

  given.large = 0;
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, 0};
  CHECK(DRIVER(cuLaunchKernelEx)(&config, code.kernel(), nullptr, extra) == CUDA_SUCCESS);
  CHECK(sum.read()[0] == 1042);

  CHECK(launch_one_thread(code.kernel(), extra, extra) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch_one_thread(code.kernel(), nullptr) == CUDA_ERROR_INVALID_VALUE);
  --bytes;
  if (emulator::active())
    CHECK(launch_one_thread(code.kernel(), nullptr, extra) == CUDA_ERROR_INVALID_VALUE);
}

TEST_CASE("a kernel that requires a shape of block takes no other") {
  const loaded_module code("module.ptx");
  const auto launch_block = [&](u32 x, u32 y) {
    return DRIVER(cuLaunchKernel)(code.kernel("needs_32_by_2"), 1, 1, 1, x, y, 1, 0, nullptr,
                                  nullptr, nullptr);
  };
  CHECK(launch_block(32, 2) == CUDA_SUCCESS);
  CHECK(launch_block(32, 1) == CUDA_ERROR_INVALID_VALUE);
  CHECK(launch_block(0, 2) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(cudaGetLastError() == cudaSuccess);
}

TEST_CASE("a driver function is found by name, in its current version") {
  const buffer<char> block(100);
  std::size_t bytes = 0;
  const auto address_range =
      reinterpret_cast<decltype(&cuMemGetAddressRange)>(entry_point("cuMemGetAddressRange"));
  CHECK(address_range(nullptr, &bytes, reinterpret_cast<CUdeviceptr>(block.get())) == CUDA_SUCCESS);
  CHECK(bytes == 100);
  CHECK(entry_point("cuNoSuchFunction") == nullptr);
  CHECK(entry_point("cudaMalloc") == nullptr);
  CHECK(entry_point("cuLaunchKernel") !=
        entry_point("cuLaunchKernel", cudaEnablePerThreadDefaultStream));
}

SCENARIO_CASE("unknown driver call") {
  reinterpret_cast<decltype(&cuTexObjectDestroy)>(entry_point("cuTexObjectDestroy"))(0);
}

EMULATED_CASE("a driver call that the emulator lacks is named") {
  check_stops("unknown driver call", "unknown call cuTexObjectDestroy");
}

SCENARIO_CASE("private tables") {
  const void* table = nullptr;
  const CUuuid none{};
  REQUIRE(cudaFree(nullptr) == cudaSuccess);
  CHECK(cudaGetErrorString(cudaErrorAssert) == doctest::String("device-side assert triggered"));
  CHECK(DRIVER(cuGetExportTable)(&table, &none) == CUDA_ERROR_NOT_SUPPORTED);
}

EMULATED_CASE("a program that asks what a static runtime asks is told how to link") {
  const child_result child = run_child("private tables");
  CHECK(child.status == 0);
  CHECK(child.output == doctest::Contains("exe needs NVIDIA's own driver"));
}

SCENARIO_CASE("the driver alone") {
  REQUIRE(dlopen("libcuda.so.1", RTLD_NOW) != nullptr);
  CUcontext context = nullptr;
  CUdevice device = -1;
  CUdeviceptr memory = 0;
  CHECK(DRIVER(cuDeviceGet)(&device, 0) == CUDA_ERROR_NOT_INITIALIZED);
  REQUIRE(DRIVER(cuInit)(0) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuDeviceGet)(&device, 0) == CUDA_SUCCESS);
  CHECK(DRIVER(cuMemAlloc_v2)(&memory, 4) == CUDA_ERROR_INVALID_CONTEXT);
  REQUIRE(DRIVER(cuDevicePrimaryCtxRetain)(&context, device) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuCtxSetCurrent)(context) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuMemAlloc_v2)(&memory, 4) == CUDA_SUCCESS);
  int value = 0;
  CHECK(DRIVER(cuStreamWriteValue32_v2)(nullptr, memory, 9, 0) == CUDA_SUCCESS);
  CHECK(DRIVER(cuMemcpyDtoH_v2)(&value, memory, 4) == CUDA_SUCCESS);
  CHECK(value == 9);
  CHECK(DRIVER(cuMemFree_v2)(memory) == CUDA_SUCCESS);
  CHECK(DRIVER(cuCtxSetCurrent)(nullptr) == CUDA_SUCCESS);
  CHECK(DRIVER(cuCtxGetCurrent)(&context) == CUDA_SUCCESS);
  CHECK(context == nullptr);
}

TEST_CASE("a program may use the driver and not the runtime") {
  check_passes("the driver alone",
               "LD_LIBRARY_PATH=${LD_LIBRARY_PATH%%:*}/driver:$LD_LIBRARY_PATH");
}
