cmake_minimum_required(VERSION 3.25)
project(millwright VERSION 0.1.0 LANGUAGES CXX)

option(MILLWRIGHT_SERVER "Build the layers that need SQLite, Lua, libzip and Asio" ${PROJECT_IS_TOP_LEVEL})
option(MILLWRIGHT_TESTS "Build the tests and the benchmarks" OFF)
set(MILLWRIGHT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(tools/cmake/compiler.cmake)
include(tools/cmake/layer.cmake)
include(tools/cmake/export.cmake)

add_subdirectory(framework/src)
# A game that fetches Millwright gets only its libraries.
if(NOT PROJECT_IS_TOP_LEVEL OR NOT MILLWRIGHT_SERVER)
  return()
endif()

add_subdirectory(tools/viewer)
add_subdirectory(tools/cli)
add_subdirectory(tools/package)

if(MILLWRIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(NOT MILLWRIGHT_SANITIZE)
    add_subdirectory(tools/bench)
  endif()
endif()
