# Fails if one of FILES includes a header from outside ALLOWED_LAYERS. Public headers are always allowed.
cmake_minimum_required(VERSION 3.25)

foreach(file IN LISTS FILES)
  file(STRINGS ${file} includes REGEX "^#include \"[a-z_]+/")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "\"([a-z_]+)/" match "${include}")
    if(NOT CMAKE_MATCH_1 STREQUAL "millwright" AND NOT CMAKE_MATCH_1 IN_LIST ALLOWED_LAYERS)
      message(FATAL_ERROR "${file}: ${include} is outside the allowed layers: ${ALLOWED_LAYERS}")
    endif()
  endforeach()
endforeach()
