# The version is written once, in a header, so that no public header has to be generated.
set(version_header "${CMAKE_CURRENT_LIST_DIR}/../ir/include/onepass/version.hpp")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_header}")
file(STRINGS "${version_header}" onepass_release REGEX "^#define ONEPASS_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM onepass_release REPLACE ".* " "")

# Programs have our structs' layouts and our operations' numbers compiled in, and a minor release
# may add to both.
list(SUBLIST onepass_release 0 2 onepass_abi)
list(JOIN onepass_abi . onepass_abi)
list(JOIN onepass_release . onepass_release)
