set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# Most of a file's compile time goes on templates that its neighbours need too, so a target's files are compiled
# a few at a time. Their private names must therefore differ.
option(MILLWRIGHT_UNITY_BUILD "Compile several files at a time" ON)
set(CMAKE_UNITY_BUILD ${MILLWRIGHT_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 10)

# A game that embeds Millwright chooses its own flags.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  return()
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Designated initializers leave fields at their defaults on purpose. g++ 12 reports impossible overlaps
# and sizes inside std::string and small_vector once it has inlined them, and takes a batch's files for headers.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    -Wno-restrict -Wno-stringop-overread -Wno-maybe-uninitialized
                    -Wno-subobject-linkage)
# The libraries are position-independent. Their functions are never interposed, so they can still be inlined.
add_compile_options(-fno-semantic-interposition)

# PosMap counts bits on every lookup. Every x86-64 processor since 2008 has the instruction.
# The generic tuning clears and copies each struct of over 64 bytes with a `rep` instruction, which is slow to start.
# This tuning avoids that on every processor, and uses no further instructions.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mpopcnt -mtune=skylake)
endif()
# A vector load of fields that were just stored one at a time, such as those of a Pos, stalls the processor.
add_compile_options(-fno-tree-slp-vectorize)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

if(MILLWRIGHT_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1 -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${MILLWRIGHT_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${MILLWRIGHT_SANITIZE})
endif()
