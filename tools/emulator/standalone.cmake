# What Faultline's build would provide, for an emulator that is configured on its own.

option(CUDA_EMULATOR_BUILD_TESTS "Build the emulator's own tests, which need doctest" OFF)

set(faultline_device emulator)
set(faultline_architecture 90)
set(faultline_emulator_dir ${PROJECT_BINARY_DIR}/emulator)

set(CMAKE_CUDA_ARCHITECTURES ${faultline_architecture}-virtual)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

foreach(language CXX CUDA)
  set(CMAKE_${language}_STANDARD 17)
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Werror>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-no-compress;-Werror=all-warnings>")

if(CUDA_EMULATOR_BUILD_TESTS)
  enable_testing()
  find_package(doctest 2.4.11 REQUIRED)
  set(root ${PROJECT_SOURCE_DIR}/../..)
  include(${root}/cmake/combine_sources.cmake)
  add_library(doctest_main STATIC ${root}/tests/support/doctest_main.cpp)
  target_link_libraries(doctest_main PUBLIC doctest::doctest ${CMAKE_DL_LIBS})
  target_compile_definitions(doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_include_directories(doctest_main PUBLIC ${root}/tests ${root}/tools)

  function(faultline_add_doctest name)
    add_executable(test_${name} ${ARGN})
    target_link_libraries(test_${name} PRIVATE doctest_main)
    add_test(NAME ${name} COMMAND test_${name})
    set_property(TEST ${name} PROPERTY ENVIRONMENT_MODIFICATION
                 "LD_LIBRARY_PATH=path_list_prepend:${faultline_emulator_dir}"
                 "CUDA_EMULATOR_STRICT_SHARED_ALIGNMENT=set:1")
  endfunction()
endif()
