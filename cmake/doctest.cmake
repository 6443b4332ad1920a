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

add_library(faultline_doctest_main STATIC ${PROJECT_SOURCE_DIR}/tests/support/doctest_main.cpp)
target_link_libraries(faultline_doctest_main PUBLIC doctest::doctest ${CMAKE_DL_LIBS})
target_compile_definitions(faultline_doctest_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_include_directories(faultline_doctest_main PUBLIC ${PROJECT_SOURCE_DIR}/tests)

# faultline_add_doctest(NAME SOURCE...) builds the program test_NAME and registers the test NAME.
function(faultline_add_doctest name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE faultline_doctest_main)
  faultline_add_test(${name} test_${name})
endfunction()
