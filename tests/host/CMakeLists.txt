# Plain C++: these see no CUDA header and link no CUDA library.
set(faultline_suite library)

faultline_combine_sources(most host plain.cpp bindings.cpp properties.cpp formats.cpp sizes.cpp rows.cpp
                          absent.cpp assertions.cpp outputs.cpp large_views.cpp int_windows.cpp)
faultline_add_doctest(host NO_DEVICE ${most} integers.cpp user_functions.cpp)
target_link_libraries(test_host PRIVATE faultline::runtime)
# Mixing integer types without a cast is this file's subject.
set_source_files_properties(integers.cpp PROPERTIES COMPILE_OPTIONS "-Wno-conversion;-O0")
