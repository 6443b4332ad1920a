# Each header compiles with nothing before it, and defines nothing that two files could not share.
# The adapters are left out, since their own tests include each one first.

set(library ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${library} ${library}/*.hpp ${library}/*.cuh)
list(FILTER headers EXCLUDE REGEX "/interop/")

set(sources "")
foreach(header IN LISTS headers)
  string(REGEX REPLACE "\\.hpp$" ".cpp" source alone/${header})
  string(REGEX REPLACE "\\.cuh$" ".cu" source ${source})
  file(CONFIGURE OUTPUT ${source} CONTENT "#include <${header}>\n")
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${source})
  # The runtime's headers have sources of their own here, so the others need not compile it again.
  if(NOT header MATCHES "/runtime/|/launch/host/|/faultline\\.hpp$|/launch\\.cuh$")
    set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/${source} PROPERTY COMPILE_DEFINITIONS
                 FAULTLINE_SEPARATE_RUNTIME=1)
  endif()
endforeach()

add_library(headers_alone OBJECT ${sources})
target_link_libraries(headers_alone PRIVATE faultline::faultline)
target_compile_options(headers_alone PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)

faultline_add_test(headers_alone NO_DEVICE NEEDS headers_alone
  COMMAND ${CMAKE_CXX_COMPILER} -r $<TARGET_OBJECTS:headers_alone> $<TARGET_OBJECTS:headers_alone>
          -o headers_twice.o)
