#include "data/dataset/source.hpp"

#include <glob.h>

#include <algorithm>
#include <set>
#include <utility>

#include "runtime/profile/timed.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

namespace fs = std::filesystem;

/// A sort key for natural order (2.csv before 10.csv), whatever the locale. Each number is prefixed
/// with its length.
std::string natural_key(std::string_view path) {
  constexpr std::string_view digits = "0123456789";
  std::string key;
  for (std::size_t at = 0; at < path.size();) {
    const std::size_t end = std::min(path.find_first_not_of(digits, at), path.size());
    if (end == at) {
      key += path[at++];
      continue;
    }
    at = std::min(path.find_first_not_of('0', at), end);
    key += fmt::format("{:03}{}", end - at, path.substr(at, end - at));
    at = end;
  }
  return key;
}

std::vector<std::string> matches_of(std::string_view operation, const std::string& pattern) {
  std::error_code ignored;
  if (fs::is_directory(pattern, ignored)) {
    raise<IoError>(R"({}: {} is a folder; name its files, as in "{}")", operation, pattern,
                   (fs::path(pattern) / "*").string());
  }
  if (fs::exists(pattern, ignored) || pattern.find_first_of("*?[") == std::string::npos)
    return {pattern};

  // A folder that cannot be listed is an error, since skipping it would silently drop its rows.
  const auto is_fatal = [](const char*, int error) -> int {
    return error != ENOENT && error != ENOTDIR ? 1 : 0;
  };
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  const int status = glob(pattern.c_str(), GLOB_NOSORT | GLOB_MARK, is_fatal, &found);
  if (status != 0 && status != GLOB_NOMATCH) {
    raise<IoError>("{}: a folder in {} cannot be listed; check its permissions", operation,
                   pattern);
  }
  std::set<std::pair<std::string, std::string>> sorted;
  for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (!path.ends_with('/')) sorted.emplace(natural_key(path), path);
  }
  if (sorted.empty()) {
    raise<IoError>("{}: no file matches {}; the working folder is {}", operation, pattern,
                   fs::current_path(ignored).string());
  }
  std::vector<std::string> paths;
  paths.reserve(sorted.size());
  for (const auto& [key, path] : sorted) paths.push_back(path);
  return paths;
}

SourceFile stat_file(std::string_view operation, const std::string& path) {
  std::error_code error;
  SourceFile file{path, fs::file_size(path, error)};
  if (error == std::errc::not_supported)
    raise<IoError>("{}: {} cannot be read twice; save it as a plain file", operation, path);
  if (error) raise<IoError>("{}: cannot read {}: {}", operation, path, error.message());
  return file;
}

}  // namespace

void for_each_file(std::size_t count, const std::function<void(std::size_t)>& task) {
  constexpr double cycles_each = 1e6;
  std::vector<std::exception_ptr> errors(count);
  const std::shared_ptr<Frame> frame = current_frame();
  parallel_for(std::ssize(errors), threads_for(cycles_each * static_cast<double>(count)),
               [&](std::int64_t begin, std::int64_t end, int) {
                 try {
                   const Timed within(frame);
                   for (; begin < end; ++begin) task(begin);
                 } catch (...) {
                   errors[begin] = std::current_exception();
                 }
               });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

Source::Source(const Format& format, const std::vector<std::string>& patterns)
    : operation(format.operation), states_types(format.states_types) {
  if (patterns.empty())
    raise<ValueError>("{}: the list of files is empty; name at least one", operation);
  for (const std::string& pattern : patterns) {
    for (const std::string& path : matches_of(operation, pattern))
      files.push_back(stat_file(operation, path));
  }
  for_each_file(files.size(),
                [&](std::size_t i) { files[i].table = format.open(files[i].path, i); });

  std::set<std::string> seen;
  std::shared_ptr<const std::vector<std::string>> previous;
  for (SourceFile& file : files) {
    std::vector<std::string> own = file.table->names();
    for (const std::string& name : own) {
      if (seen.insert(name).second) names.push_back(name);
    }
    std::ranges::sort(own);
    if (previous == nullptr || *previous != own)
      previous = std::make_shared<const std::vector<std::string>>(std::move(own));
    file.names = previous;
  }
}

void Source::require(std::span<const std::string> columns) const {
  const std::vector<std::string>* checked = nullptr;
  for (const SourceFile& file : files) {
    if (std::exchange(checked, file.names.get()) == file.names.get()) continue;
    for (const std::string& name : columns) {
      if (std::ranges::binary_search(*file.names, name)) continue;
      const auto other = std::ranges::find_if(files, [&](const SourceFile& each) {
        return std::ranges::binary_search(*each.names, name);
      });
      if (file.table->leaves_out_index(name)) {
        raise<KeyError>(
            R"({0}: the index "{2}" only counts the rows of {1}, and so is no column there, but it )"
            R"(is one in {3}; leave it out with .exclude = {{"{2}"}}, or name it in .columns)",
            operation, file.path, name, other->path);
      }
      raise<KeyError>(
          R"({}: {} has no column "{}", which {} has; select the columns that all files have, or )"
          "leave that file out",
          operation, file.path, name, other->path);
    }
  }
}

void Source::recall_types(std::span<WantedColumn> columns) const {
  const std::lock_guard lock(mutex_);
  for (WantedColumn& column : columns) {
    if (const auto known = types_.find(column.name); known != types_.end())
      column.type = known->second;
  }
}

void Source::remember_types(std::span<const WantedColumn> columns) const {
  const std::lock_guard lock(mutex_);
  for (const WantedColumn& column : columns) {
    if (column.type) types_[column.name] = *column.type;
  }
}

}  // namespace onepass::detail::inline data::datasets
