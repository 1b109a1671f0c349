# The two stages of `scripts/build --profiled`, for the folders that handle each row.
if(NOT WEIR_PROFILE)
    return()
elseif(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    message(FATAL_ERROR "A profile-guided build needs g++. Build without --profiled.")
elseif(WEIR_PROFILE STREQUAL count)
    set(profile_options -fprofile-generate -fprofile-update=single)
    target_link_options(weir PRIVATE -fprofile-generate)
elseif(WEIR_PROFILE STREQUAL use)
    # Code that the training seldom or never ran is still compiled for speed, and not for size.
    set(profile_options -fprofile-use -fprofile-correction -fprofile-partial-training
        --param=hot-bb-count-fraction=100000)
else()
    message(FATAL_ERROR "WEIR_PROFILE is count, use or empty, and not ${WEIR_PROFILE}.")
endif()

# What g++ inlines, and so what it warns of, varies with the counts.
foreach(folder core state functions formats broker runtime)
    target_compile_options(weir_${folder} PRIVATE ${profile_options} -Wno-error)
    # A ccache that takes only one stage makes its paths relative, and the counts then match nothing.
    set_target_properties(weir_${folder} PROPERTIES CXX_COMPILER_LAUNCHER "")
endforeach()
