// Times are only compared with each other, in ways that hold on a machine of any speed.
#include <fstream>
#include <map>
#include <optional>
#include <thread>

#include "support/contents.hpp"
#include "support/folder.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

struct Row {
  int calls = 0;
  double total = 0;
  double self = 0;
  bool has_gpu_time = false;
  bool has_bandwidth = false;
};

/// By path, as in "/outer/inner".
std::map<std::string, Row> rows_of(const std::string& report) {
  std::istringstream lines(report);
  std::string line;
  std::getline(lines, line);
  const std::size_t names = line.find("zone");
  const std::size_t gpu = line.find("GPU ms");
  std::map<std::string, Row> rows;
  std::vector<std::string> paths{""};
  while (std::getline(lines, line) && !line.starts_with("Self times")) {
    const std::size_t start = line.find_first_not_of(' ', names);
    paths.resize((start - names) / 2 + 1);
    paths.push_back(paths.back() + '/' + line.substr(start));
    Row& row = rows[paths.back()];
    std::istringstream(line) >> row.calls >> row.total >> row.self;
    row.has_gpu_time = gpu != std::string::npos && line[gpu + 5] != ' ';
    row.has_bandwidth = line[names - 3] != ' ';
  }
  return rows;
}

bool contains(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

bool on_gpu() { return kind_of(default_target()) == kind_of(Target::cuda); }

TEST_CASE("a callee is counted under each of its callers, and self times add up to the total") {
  const auto callee = [] {
    const Zone zone("callee");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  const Profile profile;
  {
    const Zone all("all");
    for (int i = 0; i < 3; ++i) {
      const Zone zone(i == 0 ? "first" : "second");
      callee();
    }
  }
  const auto rows = rows_of(profile.report());
  REQUIRE(rows.size() == 5);
  CHECK(rows.at("/all/first/callee").calls == 1);
  CHECK(rows.at("/all/second/callee").calls == 2);
  CHECK(rows.at("/all/second").total >= 2);
  double selves = 0;
  for (const auto& [path, row] : rows) selves += row.self;
  CHECK(std::abs(selves - rows.at("/all").total) < 0.004);
}

TEST_CASE("planning, compiling, copying and running each have their zones") {
  const auto f = vectorize<float(float)>([](auto x) { return x * 3.5F; }, {.name = "scale"});
  const auto kernel = jit([](View<float> a) { a[grid<1>()] += 0.5F; }, {.name = "shift"});
  const Array x(std::vector<float>(30'000, 2));
  const Profile profile;
  for (int i = 0; i < 300; ++i) {
    Array<float> y = f(i == 0 ? x : x(slice(0, 8)));
    eval(y);
    if (i > 0) continue;
    kernel.over(y.size())(y);
    CHECK(y.to_vector().back() == 7.5F);
  }
  const std::string report = profile.report();
  INFO(report);
  const auto rows = rows_of(report);
  CHECK(rows.at("/eval/plan").calls == 2);
  CHECK(rows.contains("/eval/compile: scale"));
  CHECK(rows.at("/eval/run: scale").calls == 300);
  CHECK(rows.at("/launch/compile: shift").calls == 1);
  for (const char* path : {"/eval/run: scale", "/launch/run: shift"}) {
    CHECK(rows.at(path).has_bandwidth);
    CHECK(rows.at(path).has_gpu_time == on_gpu());
  }
  CHECK(rows.contains("/eval/copy to the GPU") == on_gpu());
  CHECK(rows.at(on_gpu() ? "/copy to the host" : "/copy on the host").has_bandwidth);
  for (const char* activity : {"planning", "compiling", "copying", "running"})
    CHECK(contains(report, activity));
}

TEST_CASE("work that is handed to other threads stays under the zone that asked for it") {
  const EmptyFolder folder;
  for (const char* name : {"a.csv", "b.csv", "c.csv"}) std::ofstream(name) << "x\n1\n2\n";
  const auto read = delayed([](const std::string& name) { return read_csv(name).rows(); }, "read");
  const Profile profile;
  {
    const Zone zone("job");
    CHECK(compute(read("a.csv"), read("b.csv")) == std::tuple(2, 2));
    CHECK(scan_csv("*.csv").collect().rows() == 6);
  }
  const std::string report = profile.report();
  INFO(report);
  const auto rows = rows_of(report);
  CHECK(rows.at("/job/compute/task: read/parse CSV").calls == 2);
  CHECK(rows.at("/job/pass over a dataset/parse CSV").calls == 3);
  for (const auto& [path, row] : rows) CHECK(path.starts_with("/job"));
}

TEST_CASE("profiles and zones may begin and end in any order, and on any thread") {
  std::optional<Zone> early(std::in_place, "early");
  std::optional<Profile> outer(std::in_place);
  std::optional<Zone> first(std::in_place, "first");
  const Profile inner;
  std::optional<Zone> second(std::in_place, "second");
  CHECK(rows_of(outer->report()).at("/first/second").calls == 1);
  first.reset();
  outer.reset();
  early.reset();
  std::thread([&] { second.reset(); }).join();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 1000; ++i) const Zone zone("threads");
    });
  }
  threads.clear();
  const Zone open("open");
  const auto rows = rows_of(inner.report());
  CHECK(rows.size() == 3);
  CHECK(rows.at("/second").calls == 1);
  CHECK(rows.at("/threads").calls == 4000);
  CHECK(rows.at("/open").total >= 0);
}

TEST_CASE("names that never repeat do not grow the tree without end") {
  const Profile profile;
  for (int i = 0; i < 100'050; ++i) const Zone zone(std::to_string(i));
  const std::string report = profile.report();
  CHECK(std::ranges::count(report, '\n') == 100'003);
  CHECK(contains(report, "(further names)"));
}

TEST_CASE("a stencil's input counts once, and explain is no eval") {
  const EmptyFolder folder;
  const Array x(std::vector<float>(1000, 1));
  const auto smooth = x(slice(0, -2)) + x(slice(2, {}));
  const Profile profile;
  CHECK(explain(smooth).kernels().size() == 1);
  eval(smooth);
  CHECK(rows_of(profile.report()).at("/eval").calls == 1);
  profile.write_trace("trace.json");
  CHECK(contains(contents("trace.json"), R"("args":{"bytes":7992})"));
}

TEST_CASE("a trace has an event for each visit, and names stay text") {
  const EmptyFolder folder;
  const Profile profile;
  {
    const Zone zone("a\"b\\c\n\xFF\xC3\xA9");
    eval(Array{1, 2} + 1);
  }
  CHECK(contains(profile.report(), "a\"b\\c\\x0a\\xff\xC3\xA9\n"));
  profile.write_trace("trace.json");
  const std::string trace = contents("trace.json");
  CHECK(contains(trace, R"({"name":"a\"b\\c\\x0a\\xffé","cat":"user","ph":"X",)"));
  CHECK(contains(trace, R"("args":{"bytes":16})"));
  CHECK(contains(trace, R"("args":{"name":"cuda:0"})") == on_gpu());
  CHECK(trace.ends_with("}\n]}\n"));
  CHECK_RAISES(IoError, "no/such/folder", profile.write_trace("no/such/folder/trace.json"));
}

TEST_CASE("a program that knows nothing of profiles" * doctest::skip()) {
  std::filesystem::current_path("/");
  eval(Array{1, 2} * Array{3, 4});
}

TEST_CASE("ONEPASS_PROFILE profiles an unchanged program") {
  const EmptyFolder folder;
  const auto run = [](const std::string& file) {
    return run_skipped_case("a program that knows nothing of profiles",
                            {"ONEPASS_PROFILE=" + file});
  };
  run("run.json");
  CHECK(contains(contents("run.json"), R"("cat":"running")"));
  run("run.txt");
  const auto rows = rows_of(contents("run.txt"));
  CHECK(rows.at("/eval/run: mul").has_gpu_time == on_gpu());
  run("%p.json");
  CHECK(folder.files() == 3);
  CHECK(!std::filesystem::exists("%p.json"));
  CHECK(run("no/such/folder").has_printed("ONEPASS_PROFILE: cannot write"));
}

}  // namespace
}  // namespace onepass::test
