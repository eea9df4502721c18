# onepass_can_build(<result> <part> [<package> <its Debian name>]...)
#
# Says whether find_package found all that an optional part needs. If not, the part is left out
# with a message, or with ONEPASS_REQUIRE_ALL the configuration fails.
function(onepass_can_build result part)
  set(missing "")
  while(ARGN)
    list(POP_FRONT ARGN package debian_name)
    if(NOT ${package}_FOUND)
      list(APPEND missing "${package} (on Debian, ${debian_name})")
    endif()
  endwhile()
  list(JOIN missing " and " missing)

  if(ONEPASS_REQUIRE_ALL AND missing)
    message(FATAL_ERROR "To build ${part}, install ${missing}.")
  elseif(missing)
    message(STATUS "Leaving out ${part}, for want of ${missing}")
    set(${result} FALSE PARENT_SCOPE)
  else()
    set(${result} TRUE PARENT_SCOPE)
  endif()
endfunction()
