find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(SQLiteCpp REQUIRED)

# Optimising test bodies further costs more time in the build than it saves in the run.
if(NOT MILLWRIGHT_SANITIZE)
  add_compile_options(-O1)
endif()

# Builds tests/<name>/ as one program, linked with the given libraries.
function(millwright_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(test_${name} PRIVATE GTest::gmock GTest::gtest_main rapidcheck ${ARGN})
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

millwright_tests(core millwright::core)
millwright_tests(world millwright::world)
millwright_tests(graph millwright::graph)
millwright_tests(multiblock millwright::multiblock)
millwright_tests(power millwright::command)
millwright_tests(storage millwright::storage SQLiteCpp SQLite::SQLite3)
millwright_tests(command millwright::command)
millwright_tests(signal millwright::signal)
millwright_tests(assembly millwright::assembly)
millwright_tests(machine millwright::command)
millwright_tests(history millwright::command)
millwright_tests(datapack millwright::datapack PkgConfig::libzip)
millwright_tests(server millwright::server SQLiteCpp)
add_dependencies(test_server millwright)
set_property(TARGET test_command test_datapack test_server APPEND PROPERTY COMPILE_DEFINITIONS SOURCE_DIR="${PROJECT_SOURCE_DIR}")

millwright_tests(authoring millwright::server ZLIB::ZLIB PkgConfig::libzip)
add_dependencies(test_authoring millwright)
target_compile_definitions(test_authoring PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME demo COMMAND millwright test ${PROJECT_SOURCE_DIR}/datapacks --junit demo-tests.xml)

# The fuzz targets run on their seeds with the other tests. tools/fuzz builds them with libFuzzer.
millwright_tests(fuzz millwright::server zstd::libzstd_shared)
target_compile_definitions(test_fuzz PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(MILLWRIGHT_SANITIZE MATCHES fuzzer)
  add_executable(millwright_fuzz fuzz/command_targets.cpp fuzz/format_targets.cpp fuzz/pack_target.cpp fuzz/driver/main.cpp)
  target_include_directories(millwright_fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(millwright_fuzz PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(millwright_fuzz PRIVATE millwright::server zstd::libzstd_shared -fsanitize=fuzzer)
endif()

if(NOT MILLWRIGHT_SANITIZE)
  add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test ${PROJECT_BINARY_DIR})
  set_tests_properties(package PROPERTIES TIMEOUT 900)
endif()

millwright_tests(script millwright::server PkgConfig::lua)
add_dependencies(test_script millwright)
target_compile_definitions(test_script PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

millwright_tests(state millwright::script)

millwright_tests(statistics millwright::server)
add_dependencies(test_statistics millwright)
target_compile_definitions(test_statistics PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Runs tests/viewer/<name>.test.js. tools/test installs its packages.
function(millwright_node_test name)
  add_test(NAME ${name} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/viewer/${name}.test.js)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT MILLWRIGHT=$<TARGET_FILE:millwright>)
endfunction()

millwright_node_test(clients)
millwright_node_test(schemas)
if(MILLWRIGHT_VIEWER AND NOT MILLWRIGHT_SANITIZE)
  millwright_node_test(viewer)
  millwright_node_test(dashboard)
  millwright_node_test(firefox)
  # Software rendering takes every core.
  set_tests_properties(viewer dashboard firefox PROPERTIES RESOURCE_LOCK browser)
endif()

if(NOT MILLWRIGHT_SANITIZE)
  add_test(NAME luanti COMMAND python3 -B -m unittest discover --start-directory ${CMAKE_CURRENT_SOURCE_DIR}/luanti)
  set_tests_properties(luanti PROPERTIES TIMEOUT 1800 ENVIRONMENT MILLWRIGHT=$<TARGET_FILE:millwright>)
endif()

# The examples are built here to be run and linted, and by build_example as a game would build them.
add_executable(example_game ${PROJECT_SOURCE_DIR}/tools/example/game.cpp)
target_link_libraries(example_game PRIVATE millwright::simulation)
add_executable(example_game_server ${PROJECT_SOURCE_DIR}/tools/example/game_server.cpp)
target_link_libraries(example_game_server PRIVATE millwright::server)
millwright_tests(embedding millwright::server)
add_dependencies(test_embedding example_game example_game_server)
target_compile_definitions(test_embedding PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(NOT MILLWRIGHT_SANITIZE)
  foreach(way installed fetched)
    add_test(NAME example_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/embedding/build_example ${way} ${PROJECT_BINARY_DIR})
    set_tests_properties(example_${way} PROPERTIES TIMEOUT 1800)
  endforeach()
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/embedding/check_install ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})

  # Python cannot load a library that was built with a sanitizer.
  add_library(example_plugin MODULE c_api/plugin.cpp)
  target_link_libraries(example_plugin PRIVATE millwright::datapack millwright::script)
  target_link_options(example_plugin PRIVATE LINKER:--no-undefined)
  add_test(NAME c_api COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/c_api/ctypes_test.py)
  set_tests_properties(c_api PROPERTIES ENVIRONMENT
                       "MILLWRIGHT_LIBRARY=$<TARGET_FILE:millwright_c>;MILLWRIGHT_PLUGIN=$<TARGET_FILE:example_plugin>")
  set_tests_properties(install c_api PROPERTIES TIMEOUT 900)
endif()
