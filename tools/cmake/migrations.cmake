# Compiles migrations/*.sql into a target, as the list that get_builtin_migrations() returns.
function(millwright_embed_migrations target)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/*.sql)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    string(REGEX MATCH "[1-9][0-9]*" version ${name})
    file(READ ${file} sql)
    string(APPEND entries "{${version}, R\"sql(${sql})sql\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT migrations.cpp @ONLY CONTENT [[
#include "storage/migrations.hpp"
static constexpr millwright::Migration all[] = {@entries@};
std::span<const millwright::Migration> millwright::get_builtin_migrations() { return all; }
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/migrations.cpp)
endfunction()
