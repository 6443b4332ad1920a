# Installs the headers and the CMake package, and describes the archive that cpack makes of them.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/faultline)
set(version_file ${PROJECT_BINARY_DIR}/faultline-config-version.cmake)
write_basic_package_version_file(${version_file} VERSION ${faultline_version}
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/faultline DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS faultline EXPORT faultline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT faultline NAMESPACE faultline:: FILE faultline-targets.cmake
        DESTINATION ${package_dir})
install(FILES cmake/faultline-config.cmake cmake/runtime.cmake cmake/switches.cmake ${version_file}
        DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/faultline)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME faultline-${faultline_version})
  include(CPack)
endif()
