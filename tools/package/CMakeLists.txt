# What `cmake --install` puts in place for the program, and the .deb that `cpack` makes of the same files.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

install(TARGETS millwright)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/datapacks ${PROJECT_SOURCE_DIR}/schemas
        DESTINATION ${CMAKE_INSTALL_DATADIR}/millwright)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tools/luanti/millwright DESTINATION ${CMAKE_INSTALL_DATADIR}/games/minetest/mods)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

# The units name the prefix, which is known only when installing.
install(CODE "
  configure_file(${CMAKE_CURRENT_SOURCE_DIR}/millwright@.service.in ${CMAKE_CURRENT_BINARY_DIR}/millwright@.service @ONLY)
  configure_file(${CMAKE_CURRENT_SOURCE_DIR}/demo.conf.in ${CMAKE_CURRENT_BINARY_DIR}/demo.conf @ONLY)
  configure_file(${CMAKE_CURRENT_SOURCE_DIR}/luanti.conf.in ${CMAKE_CURRENT_BINARY_DIR}/luanti.conf @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/millwright@.service DESTINATION lib/systemd/system)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/demo.conf DESTINATION lib/systemd/system/millwright@demo.service.d)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/luanti.conf DESTINATION lib/systemd/system/millwright@luanti.service.d)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} millwright program /)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The Millwright project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Server for machines in a block world")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs multiblocks, assemblies, power and signals that JSON datapacks define.")
set(CPACK_DEBIAN_PACKAGE_SECTION games)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS minetest-server)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
include(CPack)
