find_package(Boost 1.81 REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)

# g++ stops inlining once a translation unit has grown by 40%, which a batch of files soon has. The other limits are
# those of -O3. They make it report an impossible overflow inside small_vector.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT MILLWRIGHT_SANITIZE)
  add_compile_options(--param=inline-unit-growth=200 --param=max-inline-insns-single=200 --param=max-inline-insns-auto=30
                      --param=early-inlining-insns=14 -fno-plt -Wno-stringop-overflow)
endif()

millwright_layer(core PUBLIC Boost::headers fmt::fmt tl::expected)
# RapidJSON 1.1 adds to a null pointer to see whether its empty stack has room.
if(MILLWRIGHT_SANITIZE MATCHES undefined)
  target_compile_options(millwright_core PRIVATE -fno-sanitize=pointer-overflow)
endif()

millwright_layer(state USES core)
millwright_layer(world USES state)
millwright_layer(graph USES state)
find_package(ZLIB REQUIRED GLOBAL)
millwright_layer(multiblock USES world PRIVATE ZLIB::ZLIB)
millwright_layer(power USES world graph)
# Boost.Geometry makes this one slow enough alone.
set_property(SOURCE power/area_index.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
millwright_layer(signal USES world graph)
millwright_layer(assembly USES multiblock graph)
millwright_layer(store USES multiblock graph)
millwright_layer(machine USES assembly store power)
millwright_layer(statistics USES machine)

millwright_layer(simulation EXPORT_NAME simulation_layer USES world multiblock assembly machine power signal statistics)

millwright_layer(command EXPORT_NAME command_layer USES simulation)
target_compile_definitions(millwright_command PRIVATE MILLWRIGHT_VERSION="${PROJECT_VERSION}")

# Machinery runs commands, so the public targets millwright::simulation and millwright::command both name this layer.
millwright_layer(machinery EXPORT_NAME simulation USES command)
add_library(millwright_command_api INTERFACE)
add_library(millwright::command ALIAS millwright_command_api)
set_target_properties(millwright_command_api PROPERTIES EXPORT_NAME command)
target_link_libraries(millwright_command_api INTERFACE millwright_machinery)
millwright_export(simulation core state world graph multiblock power signal assembly store machine statistics simulation
                  command machinery command_api)

if(NOT MILLWRIGHT_SERVER)
  return()
endif()

find_package(SQLiteCpp REQUIRED)
find_package(zstd REQUIRED GLOBAL)
include(${PROJECT_SOURCE_DIR}/tools/cmake/migrations.cmake)
millwright_layer(storage USES world PRIVATE SQLiteCpp SQLite::SQLite3 zstd::libzstd_shared)
millwright_embed_migrations(millwright_storage)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
millwright_layer(datapack USES machinery PRIVATE PkgConfig::libzip)

pkg_check_modules(lua REQUIRED IMPORTED_TARGET GLOBAL lua5.4-c++)
millwright_layer(script USES machinery PRIVATE PkgConfig::lua)

pkg_check_modules(clp REQUIRED IMPORTED_TARGET GLOBAL clp)
millwright_layer(planning USES machinery PRIVATE PkgConfig::clp)

find_package(spdlog REQUIRED)
millwright_layer(server USES datapack planning script storage PRIVATE spdlog::spdlog)
# Asio and Beast make these slow enough alone.
set_property(SOURCE server/event_loop.cpp server/http/http_server.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# ThreadSanitizer cannot see Asio's fences, and g++ warns of each.
if(MILLWRIGHT_SANITIZE STREQUAL thread)
  set_property(SOURCE server/event_loop.cpp server/http/http_server.cpp PROPERTY COMPILE_OPTIONS -Wno-tsan)
endif()
millwright_export(server storage datapack script planning server)

add_subdirectory(c_api)
