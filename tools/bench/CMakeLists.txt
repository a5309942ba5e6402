find_package(benchmark REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(lemon REQUIRED IMPORTED_TARGET lemon)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(millwright_bench ${sources})
target_include_directories(millwright_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(millwright_bench PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(millwright_bench PRIVATE benchmark::benchmark millwright::server millwright::c PkgConfig::lemon)
add_dependencies(millwright_bench millwright)

add_test(NAME benchmarks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/smallest $<TARGET_FILE:millwright_bench>)
set_tests_properties(benchmarks PROPERTIES TIMEOUT 900)
