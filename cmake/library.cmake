if(WEIR_TESTS)
    find_package(GTest REQUIRED)
    add_custom_target(unit_tests)
endif()

# Makes the current folder the library weir_<folder>, and tests/unit/<folder> the program
# <folder>_test. USES names the folders that it includes from, LINKS its third-party libraries,
# and TEST_LINKS what only its tests need.
function(weir_library)
    cmake_parse_arguments(ARG "" "" "USES;LINKS;TEST_LINKS" ${ARGN})
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    list(TRANSFORM ARG_USES PREPEND weir_)

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    add_library(weir_${folder} STATIC ${sources})
    target_include_directories(weir_${folder} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(weir_${folder} PUBLIC ${ARG_USES} PRIVATE ${ARG_LINKS})

    file(GLOB tests CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/unit/${folder}/*.cpp)
    if(WEIR_TESTS AND tests)
        add_executable(${folder}_test EXCLUDE_FROM_ALL ${tests})
        target_link_libraries(${folder}_test weir_${folder} GTest::gtest_main ${ARG_TEST_LINKS})
        add_dependencies(unit_tests ${folder}_test)
    endif()
endfunction()
