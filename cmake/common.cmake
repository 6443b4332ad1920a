# The libraries that do not depend on the checks: the emulator, the baselines and doctest's main.
#
# ./dev sets faultline_common_build to the folder of the release build, and the checked build then
# takes them from there. Without it, a build makes its own.

if(faultline_common_build)
  set(faultline_emulator_dir ${faultline_common_build}/emulator)
else()
  set(faultline_emulator_dir ${PROJECT_BINARY_DIR}/emulator)
endif()

# A target that has the release build make its target `name`, which gives `file`.
function(faultline_build_in_common target name file)
  # USES_TERMINAL makes Ninja run these one at a time.
  add_custom_target(${target} BYPRODUCTS ${file} USES_TERMINAL VERBATIM
                    COMMAND ${CMAKE_COMMAND} --build ${faultline_common_build} --target ${name})
endfunction()

# faultline_add_common_library(NAME SOURCE): a static library. Give its settings to the target
# NAME_settings, which both the library and its users see.
function(faultline_add_common_library name source)
  add_library(${name}_settings INTERFACE)
  if(faultline_common_build)
    set(file ${faultline_common_build}/common/lib${name}.a)
    faultline_build_in_common(build_${name} ${name} ${file})
    add_library(${name} STATIC IMPORTED GLOBAL)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${file})
    add_dependencies(${name} build_${name})
    target_link_libraries(${name} INTERFACE ${name}_settings)
  else()
    add_library(${name} STATIC ${source})
    set_target_properties(${name} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/common)
    target_link_libraries(${name} PUBLIC ${name}_settings)
  endif()
endfunction()
