# Installs the layers as the CMake package `millwright`, under the install component `library`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(millwright_package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/millwright)

# Makes some layers a component of the package. A game that fetches Millwright installs none of it.
function(millwright_export component)
  if(NOT PROJECT_IS_TOP_LEVEL)
    return()
  endif()
  foreach(layer IN LISTS ARGN)
    install(TARGETS millwright_${layer} EXPORT ${component}
            ARCHIVE COMPONENT library LIBRARY COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endforeach()
  install(EXPORT ${component} NAMESPACE millwright:: DESTINATION ${millwright_package_directory} COMPONENT library)
endfunction()

if(PROJECT_IS_TOP_LEVEL)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/framework/include/millwright TYPE INCLUDE COMPONENT library)
  write_basic_package_version_file(millwright-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/millwright-config.cmake ${PROJECT_BINARY_DIR}/millwright-config-version.cmake
          DESTINATION ${millwright_package_directory} COMPONENT library)
endif()
