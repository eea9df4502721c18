// Usage: npz_copy FROM TO stored|compressed [NAME]
// Reads all the arrays, or one, and writes them again, for npz_and_numpy.py.
#include <cstdio>
#include <onepass/npy.hpp>

int main(int count, char** arguments) {
  using namespace onepass;
  if (count < 4) return 2;
  const std::vector<std::string> given(arguments + 1, arguments + count);
  const NpzWriteOptions options{.compressed = given[2] == "compressed"};
  try {
    if (given.size() > 3) {
      write_npz(given[1], {{given[3], read_npz(given[0], given[3])}}, options);
    } else {
      write_npz(given[1], read_npz(given[0]), options);
    }
    return 0;
  } catch (const LimitError& error) {
    std::printf("LimitError: %s\n", error.what());
  } catch (const IoError& error) {
    std::printf("IoError: %s\n", error.what());
  }
  return 1;
}
