# libmillwright.so. It contains the static layers, and exports only the C API.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(millwright_c SHARED ${sources})
add_library(millwright::c ALIAS millwright_c)
set_target_properties(millwright_c PROPERTIES OUTPUT_NAME millwright EXPORT_NAME c VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(millwright_c PRIVATE .. PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/framework/include>)
target_compile_definitions(millwright_c PRIVATE MILLWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(millwright_c PRIVATE millwright_server)
target_link_options(millwright_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

millwright_export(c c)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pkgconfig_to_prefix)
configure_file(millwright.pc.in millwright.pc @ONLY)

# The .deb is the component `program`, and has the C API too.
install(TARGETS millwright_c LIBRARY COMPONENT program)
install(FILES ${PROJECT_SOURCE_DIR}/framework/include/millwright/millwright.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/millwright COMPONENT program)
foreach(component library program)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/millwright.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT ${component})
endforeach()
