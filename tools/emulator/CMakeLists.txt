# The CUDA emulator: a stand-in for libcudart that interprets PTX. See docs/emulator.md.

set(soname libcudart.so.${CUDAToolkit_VERSION_MAJOR})
get_target_property(real_runtime CUDA::cudart IMPORTED_LOCATION)

execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${real_runtime}
                OUTPUT_VARIABLE exports COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" unknown_calls "${exports}")
list(TRANSFORM unknown_calls REPLACE " T (.+)" "UNKNOWN_CALL(\\1)")
list(JOIN unknown_calls "\n" unknown_calls)
configure_file(runtime/unknown_calls.cpp.in unknown_calls.cpp @ONLY)
file(CONFIGURE OUTPUT exports.map CONTENT "${soname} { global: cu*; __cuda*; local: *; };\n")

file(GLOB sources CONFIGURE_DEPENDS *.cpp ptx/*.cpp machine/*.cpp instructions/*.cpp runtime/*.cpp)
add_library(cuda_emulator SHARED ${sources} ${CMAKE_CURRENT_BINARY_DIR}/unknown_calls.cpp)
set_target_properties(cuda_emulator PROPERTIES
  OUTPUT_NAME cudart
  SOVERSION ${CUDAToolkit_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${faultline_emulator_dir})
target_include_directories(cuda_emulator PRIVATE .)
target_include_directories(cuda_emulator SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(cuda_emulator PRIVATE CUDA_EMULATOR_REAL_RUNTIME="${real_runtime}")
# Optimised in every configuration. The host must round as it is told, and fuse nothing.
target_compile_options(cuda_emulator PRIVATE
  -O2 -frounding-math -ffp-contract=off -fno-math-errno -fno-semantic-interposition)
target_link_options(cuda_emulator PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map LINKER:-Bsymbolic)
find_package(Threads REQUIRED)
target_link_libraries(cuda_emulator PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The stand-in for libcuda: see runtime/driver.cpp. In a folder of its own, it stays hidden from
# libraries that search for the real one.
add_custom_command(TARGET cuda_emulator POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -E make_directory ${faultline_emulator_dir}/driver
  COMMAND ${CMAKE_CXX_COMPILER} -shared -Wl,-soname,libcuda.so.1,--no-as-needed
          $<TARGET_FILE:cuda_emulator> -o ${faultline_emulator_dir}/driver/libcuda.so.1)

# Nothing here depends on FAULTLINE_CHECKED, so one configuration is enough to test it.
if(FAULTLINE_BUILD_TESTS AND NOT FAULTLINE_CHECKED)
  add_subdirectory(tests)
endif()
