# What Faultline's build would provide, for an emulator that is configured on its own.

# Nothing in the emulator is compiled by nvcc, which only says where the toolkit is.
if(NOT CMAKE_CUDA_COMPILER)
  message(FATAL_ERROR "Choose a toolkit with -DCMAKE_CUDA_COMPILER=PATH/bin/nvcc.")
endif()
set(CMAKE_CUDA_ARCHITECTURES 90-virtual)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Werror)
set(faultline_emulator_dir ${PROJECT_BINARY_DIR}/emulator)
