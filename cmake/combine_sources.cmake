# faultline_combine_sources(VARIABLE NAME SOURCE...) sets VARIABLE to one file that includes all the
# sources, which must be in one language and share no private name. Reading the headers takes nvcc
# longer than most tests do, and this way it reads them once.
function(faultline_combine_sources variable name first)
  set(text "")
  foreach(source IN ITEMS ${first} ${ARGN})
    cmake_path(ABSOLUTE_PATH source)
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  cmake_path(GET first EXTENSION LAST_ONLY extension)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/all_${name}${extension})
  file(CONFIGURE OUTPUT ${file} CONTENT "${text}")
  set(${variable} ${file} PARENT_SCOPE)
endfunction()
