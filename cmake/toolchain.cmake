set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()
# When it optimises, g++ 12 gives these two warnings for correct uses of the standard library.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG -Wno-maybe-uninitialized -Wno-restrict")
# It also joins the two words of a value through the stack, and the load then waits for both stores.
string(APPEND CMAKE_CXX_FLAGS_RELEASE " -fno-tree-slp-vectorize")
set(CMAKE_CXX_FLAGS_DEBUG "-O0")

# A newer g++ than the tests use has new warnings, which are no reason to deny anyone a build.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    set(warnings_are_errors -Werror)
endif()
# Designated initializers leave out the fields whose defaults are right.
add_compile_options(-Wall -Wextra ${warnings_are_errors} -Wno-missing-field-initializers)

if(WEIR_SANITIZE)
    add_compile_options(-g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()

if(WEIR_SANITIZE_THREADS)
    add_compile_options(-g1 -fsanitize=thread)
    add_link_options(-fsanitize=thread)
    add_library(c11_threads STATIC tests/threads/c11_threads.c)
    link_libraries("$<LINK_LIBRARY:WHOLE_ARCHIVE,c11_threads>")
endif()

if(WEIR_FUZZ)
    add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With relative paths, every clone shares one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
    add_link_options(-fuse-ld=mold)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
