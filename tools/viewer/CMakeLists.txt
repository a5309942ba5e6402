option(MILLWRIGHT_VIEWER "Build the viewer into the program, if npm is there to do it" ON)

add_library(millwright_viewer STATIC viewer_files.cpp)
target_include_directories(millwright_viewer PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(millwright_viewer PUBLIC millwright::server)
if(NOT MILLWRIGHT_VIEWER)
  return()
endif()

# The packages are installed here and not by the build, so that a machine with no npm or no network can still
# build the server.
foreach(file package.json package-lock.json bundle.js)
  configure_file(${file} ${file} COPYONLY)
endforeach()
set(installed ${CMAKE_CURRENT_BINARY_DIR}/node_modules/.package-lock.json)
if(${CMAKE_CURRENT_BINARY_DIR}/package-lock.json IS_NEWER_THAN ${installed})
  execute_process(COMMAND npm ci --omit=dev --ignore-scripts --no-audit --prefer-offline --fetch-retries=0
    WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} TIMEOUT 120 OUTPUT_QUIET RESULT_VARIABLE failure)
  if(failure)
    message(WARNING "Building without the viewer, because `npm ci` failed (${failure})")
    return()
  endif()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT viewer_files.inc
  COMMAND node bundle.js ${CMAKE_CURRENT_SOURCE_DIR}/src
  DEPENDS ${sources} bundle.js package-lock.json
  COMMENT "Bundling the viewer" VERBATIM)
target_sources(millwright_viewer PRIVATE viewer_files.inc)
target_compile_definitions(millwright_viewer PRIVATE MILLWRIGHT_HAS_VIEWER)
