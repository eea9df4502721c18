if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=[a-z,]*thread")
  set(has_thread_sanitizer TRUE)
else()
  set(has_thread_sanitizer FALSE)
endif()

# onepass_hands_over_work(<source>)
#
# The source gives work to oneTBB or OpenMP. Their headers' half of that would look like races, since
# their libraries' half cannot be seen. So it is not instrumented, and uses runtime/support/hand_over.hpp.
function(onepass_hands_over_work source)
  if(has_thread_sanitizer)
    set_property(SOURCE ${source} APPEND PROPERTY
      COMPILE_OPTIONS -fno-sanitize=thread -DONEPASS_TELLS_THREAD_SANITIZER)
    set_property(SOURCE ${source} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()
