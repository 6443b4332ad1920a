# The pass behind `faultline run`, as a library and a program. The Python package ships the program.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/ptx/*.cpp native/instrument/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(faultline_pass STATIC ${sources})
target_link_libraries(faultline_pass PUBLIC faultline::faultline)
# Reading the headers is most of the work for each file.
set_target_properties(faultline_pass PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(faultline-instrument native/instrument/main.cpp)
target_link_libraries(faultline-instrument PRIVATE faultline_pass)

if(SKBUILD)
  install(TARGETS faultline-instrument DESTINATION bin)
endif()
