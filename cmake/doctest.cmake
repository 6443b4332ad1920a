# Provides doctest, and faultline_add_doctest() for the programs that use it.

find_package(doctest 2.4.11 QUIET)
if(NOT doctest_FOUND)
  include(FetchContent)
  FetchContent_Declare(doctest SYSTEM GIT_REPOSITORY https://github.com/doctest/doctest.git
                       GIT_TAG v2.5.2 GIT_SHALLOW ON)
  set(DOCTEST_WITH_MAIN_IN_STATIC_LIB OFF)
  set(DOCTEST_NO_INSTALL ON)
  FetchContent_MakeAvailable(doctest)
endif()

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH checkout)
faultline_add_common_library(doctest_main ${checkout}/tests/support/doctest_main.cpp)
set_source_files_properties(${checkout}/tests/support/doctest_main.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(doctest_main_settings INTERFACE doctest::doctest ${CMAKE_DL_LIBS})
target_compile_definitions(doctest_main_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_include_directories(doctest_main_settings INTERFACE ${checkout}/tests ${checkout}/tools)

# faultline_add_doctest(NAME [NO_DEVICE] SOURCE...) builds the program test_NAME and registers the
# test NAME.
function(faultline_add_doctest name)
  set(sources ${ARGN})
  set(options ${ARGN})
  list(REMOVE_ITEM sources NO_DEVICE)
  list(FILTER options INCLUDE REGEX "^NO_DEVICE$")
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE doctest_main)
  faultline_add_test(${name} ${options} NEEDS test_${name} COMMAND test_${name})
endfunction()
