# Chooses where device code runs. Sets faultline_device (gpu or emulator) and
# faultline_architecture.

set(FAULTLINE_DEVICE auto CACHE STRING "Where tests and examples run: auto, gpu or emulator")
set_property(CACHE FAULTLINE_DEVICE PROPERTY STRINGS auto gpu emulator)
if(NOT FAULTLINE_DEVICE MATCHES "^(auto|gpu|emulator)$")
  message(FATAL_ERROR "FAULTLINE_DEVICE is \"${FAULTLINE_DEVICE}\": use auto, gpu or emulator.")
endif()

set(faultline_device emulator)
set(faultline_architecture 90)

if(FAULTLINE_DEVICE STREQUAL "gpu" AND CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+$")
  # The GPU may be another machine's.
  set(faultline_device gpu)
  set(faultline_architecture ${CMAKE_CUDA_ARCHITECTURES})
elseif(NOT FAULTLINE_DEVICE STREQUAL "emulator")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capability RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed AND capability MATCHES "^([0-9]+)\\.([0-9])")
    set(faultline_device gpu)
    set(faultline_architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  elseif(FAULTLINE_DEVICE STREQUAL "gpu")
    set(faultline_device gpu)
  endif()
endif()
message(STATUS "Faultline: device code runs on the ${faultline_device}")

# For ./dev.
file(WRITE ${PROJECT_BINARY_DIR}/device.txt "${faultline_device} ${faultline_architecture}\n")
