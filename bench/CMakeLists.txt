# faultline_add_twin(NAME) builds the library twin_NAME from twins/NAME.cu.
function(faultline_add_twin name)
  add_library(twin_${name} STATIC twins/${name}.cu)
  target_include_directories(twin_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

faultline_add_twin(wkv)
