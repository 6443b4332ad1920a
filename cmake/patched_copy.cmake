# An example's source is correct. examples/NAME/fixes/BUG.patch is the fix of one real bug, and
# applying it in reverse to a copy of the example brings that bug back.
# examples/README.md says how to write such a patch.

find_program(FAULTLINE_PATCH patch REQUIRED)

# Adds the target patch_NAME_BUG, which makes the copy in patched/BUG/examples/NAME of the build.
# Sets `folder_variable` to the copy's examples folder, which must come first on the include path,
# and `files_variable` to the files that the patch changes.
function(faultline_add_patched_copy name bug folder_variable files_variable)
  set(original ${PROJECT_SOURCE_DIR}/examples/${name})
  set(fix ${original}/fixes/${bug}.patch)
  set(root ${PROJECT_BINARY_DIR}/patched/${bug})
  set(copy ${root}/examples/${name})

  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${original} ${original}/*.[ch]pp ${original}/*.cu
       ${original}/*.cuh)
  list(TRANSFORM files PREPEND ${original}/ OUTPUT_VARIABLE sources)
  list(TRANSFORM files PREPEND ${copy}/ OUTPUT_VARIABLE copies)
  # Lines may have moved, but with no fuzz the patch fails once any that it quotes has changed.
  add_custom_command(OUTPUT ${copies} DEPENDS ${sources} ${fix}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${copy}
    COMMAND ${CMAKE_COMMAND} -E copy ${sources} ${copy}
    COMMAND ${FAULTLINE_PATCH} --reverse --force --fuzz=0 --strip=0 --no-backup-if-mismatch
            --reject-file=- --directory=${root} --input=${fix}
    COMMENT "Undoing examples/${name}/fixes/${bug}.patch in a copy"
    VERBATIM)
  add_custom_target(patch_${name}_${bug} DEPENDS ${copies})

  file(STRINGS ${fix} changed REGEX "^\\+\\+\\+ ")
  list(TRANSFORM changed REPLACE "^\\+\\+\\+ " "")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${fix})
  set(${folder_variable} ${root}/examples PARENT_SCOPE)
  set(${files_variable} "${changed}" PARENT_SCOPE)
endfunction()
