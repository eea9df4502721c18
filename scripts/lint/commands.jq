# Takes compile_commands.json, and as arguments the files to check. Where enough of those have the same
# flags, it gives the arguments that precompile a header for them into $folder, and has them use it.

# Those that can change the meaning of other libraries' headers.
def header_flags:
  [.command | scan(" (-isystem ?[^ ]+|-(?:std|O|f|m|pthread|DNDEBUG|DFMT_|DDOCTEST_|D_)[^ ]*)")[]];

def is_checked: .file | IN($ARGS.positional[]);

# Files of the library that are not in a unit are checked as they stand, so that a missing include shows.
def must_parse_includes: all(.command | contains("-fvisibility-inlines-hidden")) and all(.file | contains("/Unity/") | not);

# clang-tidy would check a file again for each further target that compiles it.
unique_by(.file)
| group_by(header_flags)
| to_entries
| map("\($folder)/\(.key).pch" as $header
    | .value
    | if (map(select(is_checked)) | length) < 4 or must_parse_includes then {commands: .}
      else {
        precompile: (.[0] | header_flags + ["-o", ($header | @sh)] | join(" ")),
        commands: map(.command += " -include-pch \($header | @sh)")
      } end)
| {precompile: map(.precompile // empty), commands: map(.commands[])}
