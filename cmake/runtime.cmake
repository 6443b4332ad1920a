# Provides faultline::runtime, which is faultline::faultline with the host's runtime compiled once
# and not in every file. The consumer's own project compiles it, and only if something links to it.
# A subproject and an installed package both load this.

function(faultline_add_runtime)
  if(NOT CMAKE_CXX_COMPILER_LOADED AND NOT CMAKE_CUDA_COMPILER_LOADED)
    return()
  endif()

  if(NOT TARGET faultline_runtime)
    get_target_property(include_dirs faultline::faultline INTERFACE_INCLUDE_DIRECTORIES)
    list(GET include_dirs 0 include_dir)
    string(REGEX REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1" include_dir "${include_dir}")
    set(source "${include_dir}/faultline/runtime.cpp")

    add_library(faultline_runtime STATIC EXCLUDE_FROM_ALL "${source}")
    set_target_properties(faultline_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
    # Not by linking to faultline::faultline, which asks for a standard of both languages: that is
    # an error here if the project enables one of them only later.
    target_include_directories(faultline_runtime PRIVATE "${include_dir}")
    if(CMAKE_CXX_COMPILER_LOADED)
      target_compile_features(faultline_runtime PRIVATE cxx_std_17)
    else()
      target_compile_features(faultline_runtime PRIVATE cuda_std_17)
      set_source_files_properties("${source}" PROPERTIES LANGUAGE CUDA)
    endif()
  endif()

  # It is imported, so that a consumer can export a target that links to it.
  if(NOT TARGET faultline::runtime)
    add_library(faultline::runtime INTERFACE IMPORTED ${ARGN})
    target_link_libraries(faultline::runtime INTERFACE faultline_runtime faultline::faultline)
    target_compile_definitions(faultline::runtime INTERFACE FAULTLINE_SEPARATE_RUNTIME=1)
  endif()
endfunction()
