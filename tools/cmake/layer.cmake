# Declares the library made of framework/src/<name>/. The build fails if it includes a header of a layer that it does
# not reach through USES. Its target is millwright::<name>, or millwright::<EXPORT_NAME>.
function(millwright_layer name)
  cmake_parse_arguments(ARG "" "EXPORT_NAME" "USES;PUBLIC;PRIVATE" ${ARGN})
  if(NOT ARG_EXPORT_NAME)
    set(ARG_EXPORT_NAME ${name})
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${name}/*.hpp)
  add_library(millwright_${name} STATIC ${sources})
  add_library(millwright::${ARG_EXPORT_NAME} ALIAS millwright_${name})
  set_target_properties(millwright_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME ${ARG_EXPORT_NAME})
  # The tests and tools include internal headers. A game that fetches Millwright cannot.
  set(internal_scope PRIVATE)
  if(PROJECT_IS_TOP_LEVEL)
    set(internal_scope PUBLIC)
  endif()
  target_include_directories(millwright_${name} ${internal_scope} $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/framework/include>)
  target_compile_features(millwright_${name} PUBLIC cxx_std_20)

  set(allowed_layers ${name})
  foreach(layer IN LISTS ARG_USES)
    get_target_property(indirect_layers millwright_${layer} MILLWRIGHT_ALLOWED_LAYERS)
    list(APPEND allowed_layers ${indirect_layers})
  endforeach()
  list(REMOVE_DUPLICATES allowed_layers)
  set_target_properties(millwright_${name} PROPERTIES MILLWRIGHT_ALLOWED_LAYERS "${allowed_layers}")

  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${name}_includes.stamp)
  add_custom_command(OUTPUT ${stamp} DEPENDS ${sources} ${headers} VERBATIM COMMENT "Checking the includes of ${name}"
    COMMAND ${CMAKE_COMMAND} "-DFILES=${sources};${headers}" "-DALLOWED_LAYERS=${allowed_layers}"
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp})
  # As a source of the library, the check would make its files wait until the lower layers are built.
  add_custom_target(millwright_${name}_includes DEPENDS ${stamp})
  add_dependencies(millwright_${name} millwright_${name}_includes)

  list(TRANSFORM ARG_USES PREPEND millwright_)
  target_link_libraries(millwright_${name} PUBLIC ${ARG_USES} ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
