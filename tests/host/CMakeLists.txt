# Plain C++: these see no CUDA header and link no CUDA library.
set(faultline_suite library)

faultline_add_doctest(host NO_DEVICE plain.cpp bindings.cpp integers.cpp properties.cpp formats.cpp
                      sizes.cpp rows.cpp absent.cpp assertions.cpp user_functions.cpp outputs.cpp
                      large_views.cpp)
target_link_libraries(test_host PRIVATE faultline::runtime)
# Mixing integer types without a cast is this file's subject.
set_source_files_properties(integers.cpp PROPERTIES COMPILE_OPTIONS "-Wno-conversion;-O0")
