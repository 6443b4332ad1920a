# add_stand_in(TARGET NAME TEMPLATE REAL_LIBRARY...) makes libNAME.so, which the loader takes for the
# first real library: it has the same soname, and the same version on its symbols.
#
# It starts with the one source TEMPLATE, in which @exported@ becomes EXPORTED(function) for each
# function of the real libraries.
function(add_stand_in target name template real_library)
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${real_library} ${ARGN}
                  OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T (__)?(cu|nv)[A-Za-z0-9_]+" exported "${symbols}")
  list(TRANSFORM exported REPLACE " T (.+)" "EXPORTED(\\1)")
  list(JOIN exported "\n" exported)
  configure_file(${template} ${name}_exports.cpp @ONLY)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}_exports.cpp PROPERTIES
                              COMPILE_OPTIONS -O0)

  set(major ${CUDAToolkit_VERSION_MAJOR})
  file(CONFIGURE OUTPUT ${name}.map
       CONTENT "lib${name}.so.${major} { global: cu*; __cu*; nv*; __nv*; local: *; };\n")
  add_library(${target} SHARED ${CMAKE_CURRENT_BINARY_DIR}/${name}_exports.cpp)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${major} LIBRARY_OUTPUT_DIRECTORY ${faultline_emulator_dir})
  target_link_libraries(${target} PRIVATE emulator_settings emulator_support ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${name}.map LINKER:-Bsymbolic)
endfunction()
