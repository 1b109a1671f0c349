cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES C CXX)

option(WEIR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WEIR_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(WEIR_FUZZ "With clang and WEIR_SANITIZE, build tests/fuzz for libFuzzer" OFF)
option(WEIR_TESTS "Build the unit tests" ON)
set(WEIR_PROFILE "" CACHE STRING "The stage of a profile-guided build with g++: count or use")

include(cmake/toolchain.cmake)
include(cmake/library.cmake)

# Lowest level first: a folder includes only from the levels below its own.
foreach(folder core parser state net functions formats broker rest planner runtime cli server app)
    add_subdirectory(${folder})
endforeach()
include(cmake/profile.cmake)

install(TARGETS weir)
install(CODE "set(WEIR_BINARY \"$<TARGET_FILE:weir>\")")
install(SCRIPT packaging/install.cmake)

if(WEIR_TESTS)
    add_subdirectory(tests/fuzz)
endif()
