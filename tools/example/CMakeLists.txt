# A project of its own: copy this folder anywhere and build it.
cmake_minimum_required(VERSION 3.25)
project(game LANGUAGES CXX)

set(MILLWRIGHT_URL "" CACHE STRING "A git repository to fetch Millwright from, instead of the installed one")
option(GAME_SERVER "Also build the example that embeds the server" OFF)

if(MILLWRIGHT_URL)
  set(MILLWRIGHT_SERVER ${GAME_SERVER})
  include(FetchContent)
  FetchContent_Declare(millwright GIT_REPOSITORY ${MILLWRIGHT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(millwright)
elseif(GAME_SERVER)
  find_package(millwright 0.1 REQUIRED COMPONENTS server)
else()
  find_package(millwright 0.1 REQUIRED)
endif()

add_executable(game game.cpp)
target_link_libraries(game PRIVATE millwright::simulation)

if(GAME_SERVER)
  add_executable(game_server game_server.cpp)
  target_link_libraries(game_server PRIVATE millwright::server)
endif()
