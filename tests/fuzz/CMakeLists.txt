# Makes NAME.cpp the program fuzz_NAME. It links to libFuzzer with WEIR_FUZZ, and else to a `main`
# that replays the files it is given.
function(weir_fuzzer name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${ARG_SOURCES})
    target_link_libraries(fuzz_${name} ${ARG_LINKS})
    if(WEIR_FUZZ)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_link_libraries(fuzz_${name} fuzz_replay)
    endif()
    add_dependencies(unit_tests fuzz_${name})
endfunction()

add_library(fuzz_replay OBJECT EXCLUDE_FROM_ALL replay.cpp)
target_link_libraries(fuzz_replay weir_core)

weir_fuzzer(delimited LINKS weir_formats)

weir_fuzzer(files LINKS weir_cli)

weir_fuzzer(json LINKS weir_formats)

# One file of app/, so that fuzzing it does not build the whole server.
weir_fuzzer(properties SOURCES ../../app/properties.cpp LINKS weir_core)

weir_fuzzer(protobuf LINKS weir_formats)

weir_fuzzer(sql LINKS weir_parser)

weir_fuzzer(avro LINKS weir_formats)
