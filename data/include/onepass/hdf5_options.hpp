#pragma once

#include <string>
#include <vector>

namespace onepass {

struct Hdf5Options {
  /// Where the table is in the file, as `run/counters`. Needed only if the file has several.
  std::string key{};
  /// The columns to read, in this order. Empty for all.
  std::vector<std::string> columns{};
  /// Columns to leave out, if the table has them.
  std::vector<std::string> exclude{};
  /// Lets libhdf5 load the plug-ins that are installed for it, as bzip2 or LZF compression needs.
  bool plugins = false;
  /// The encoding of text and names for which the file states none, as `iconv --list` names it.
  /// Empty for UTF-8.
  std::string encoding{};
  /// Reads another program's float16 as `float16`. Otherwise it becomes `float`.
  bool keep_float16 = false;
};

struct Hdf5WriteOptions {
  /// Where the table goes in the file. It replaces one that onepass wrote there.
  std::string key = "table";
  /// Discards all else that an existing file holds, which is otherwise kept.
  bool replace_file = false;
  /// From 0 for none to 9, as for gzip.
  int compression = 0;
};

}  // namespace onepass
