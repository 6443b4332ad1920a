foreach(name IN LISTS faultline_examples)
  add_library(twin_${name} STATIC twins/${name}.cu)
  target_include_directories(twin_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
