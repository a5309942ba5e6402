find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(millwright ${sources})
target_link_libraries(millwright PRIVATE millwright::server millwright_viewer CLI11::CLI11 PkgConfig::libedit)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS MILLWRIGHT_VERSION="${PROJECT_VERSION}")

# Embeds the files that `millwright new` writes.
file(GLOB_RECURSE starter CONFIGURE_DEPENDS starter/* ${PROJECT_SOURCE_DIR}/schemas/*.json)
list(FILTER starter EXCLUDE REGEX /schemas/protocol/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${starter})
foreach(file IN LISTS starter)
  file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR}/starter ${file})
  string(REPLACE ../../../ .vscode/ path ${path})
  file(READ ${file} text)
  string(APPEND entries "{\"${path}\", R\"file(${text})file\"},\n")
endforeach()
file(CONFIGURE OUTPUT starter.cpp @ONLY CONTENT [[
#include "@CMAKE_CURRENT_SOURCE_DIR@/starter.hpp"
static constexpr millwright::StarterFile all[] = {@entries@};
std::span<const millwright::StarterFile> millwright::get_starter_files() { return all; }
]])
target_sources(millwright PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/starter.cpp)
