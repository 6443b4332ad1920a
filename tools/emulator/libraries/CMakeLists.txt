# Stand-ins for NVIDIA's libraries, and the script that runs a command with them all.

# conda installs a library's bare .so only with its headers, so the versioned name is looked for.
foreach(name cublas cublasLt nvrtc)
  find_file(real_${name} lib${name}.so.${CUDAToolkit_VERSION_MAJOR}
            PATHS ${CUDAToolkit_LIBRARY_DIR} NO_DEFAULT_PATH REQUIRED)
endforeach()

add_stand_in(cublas_stand_in cublas ../unknown_calls.cpp.in ${real_cublas})
target_sources(cublas_stand_in PRIVATE cublas.cpp matrix_product.cpp)
set_source_files_properties(matrix_product.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(cublas_stand_in PRIVATE cuda_emulator)

add_stand_in(cublas_lt_stand_in cublasLt ../unknown_calls.cpp.in ${real_cublasLt})

add_stand_in(nvrtc_stand_in nvrtc nvrtc_exports.cpp.in ${real_nvrtc})
target_sources(nvrtc_stand_in PRIVATE nvrtc.cpp)

add_library(absent_libraries SHARED absent_libraries.cpp)
set_target_properties(absent_libraries PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${faultline_emulator_dir})
target_link_libraries(absent_libraries PRIVATE emulator_settings emulator_support)
file(CONFIGURE OUTPUT absent_libraries.map CONTENT "{ global: cu*; _ZNK2at*; local: *; };\n")
target_link_options(absent_libraries PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/absent_libraries.map)

file(MAKE_DIRECTORY ${faultline_emulator_dir}/kernel_cache)
cmake_path(GET CMAKE_CUDA_COMPILER PARENT_PATH toolkit_programs)
configure_file(run.sh ${faultline_emulator_dir}/run @ONLY)
