#include "data/formats/hdf5/output_driver.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace onepass::detail::inline data::hdf5 {
namespace {

struct File : H5FD_t {
  int descriptor = -1;
  OutputState* state = nullptr;
  haddr_t allocated = 0;
  haddr_t size = 0;

  void note_error() const {
    if (state->error == 0) state->error = errno;
  }
};

File& file_of(H5FD_t* file) { return *static_cast<File*>(file); }
const File& file_of(const H5FD_t* file) { return *static_cast<const File*>(file); }

H5FD_t* open_file(const char* name, unsigned /*flags*/, hid_t access, haddr_t /*limit*/) {
  auto* file = new (std::nothrow) File{};
  if (file == nullptr) return nullptr;
  file->state = *static_cast<OutputState* const*>(h5().H5Pget_driver_info(access));
  file->descriptor = open(name, O_RDWR | O_CLOEXEC);
  if (file->descriptor < 0) {
    file->note_error();
    delete file;
    return nullptr;
  }
  file->size = lseek(file->descriptor, 0, SEEK_END);
  file->state->is_open = true;
  return file;
}

herr_t close_file(H5FD_t* base) {
  const File* file = &file_of(base);
  if (close(file->descriptor) != 0) file->note_error();
  file->state->is_open = false;
  delete file;
  return 0;
}

herr_t read_bytes(H5FD_t* base, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address,
                  std::size_t size, void* to) {
  const File& file = file_of(base);
  for (std::size_t done = 0; done < size;) {
    char* rest = static_cast<char*>(to) + done;
    const ssize_t got =
        pread(file.descriptor, rest, size - done, static_cast<off_t>(address + done));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) file.note_error();
    if (got <= 0) {
      std::memset(rest, 0, size - done);
      break;
    }
    done += got;
  }
  return 0;
}

herr_t write_bytes(H5FD_t* base, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address,
                   std::size_t size, const void* from) {
  File& file = file_of(base);
  for (std::size_t done = 0; done < size && file.state->error == 0;) {
    const ssize_t written = pwrite(file.descriptor, static_cast<const char*>(from) + done,
                                   size - done, static_cast<off_t>(address + done));
    if (written < 0 && errno != EINTR) file.note_error();
    if (written > 0) done += written;
  }
  file.size = std::max<haddr_t>(file.size, address + size);
  return 0;
}

herr_t set_size(H5FD_t* base, hid_t /*transfer*/, hbool_t /*is_closing*/) {
  File& file = file_of(base);
  if (file.state->error == 0 && ftruncate(file.descriptor, static_cast<off_t>(file.allocated)) != 0)
    file.note_error();
  file.size = file.allocated;
  return 0;
}

}  // namespace

Id output_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED + 79;
#endif
  driver.name = "onepass";
  driver.maxaddr = INT64_MAX;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(void*);
  driver.open = open_file;
  driver.close = close_file;
  driver.read = read_bytes;
  driver.write = write_bytes;
  driver.truncate = set_size;
  driver.query = [](const H5FD_t*, unsigned long* features) -> herr_t {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA |
                H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) { return file_of(file).size; };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return file_of(file).allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) -> herr_t {
    file_of(file).allocated = end;
    return 0;
  };
  constexpr H5FD_mem_t free_lists[] = H5FD_FLMAP_DICHOTOMY;
  std::ranges::copy(free_lists, driver.fl_map);
  return Id(h5().H5FDregister(&driver));
}

void use_output_driver(hid_t file_access, hid_t driver, OutputState& state) {
  OutputState* const place = &state;
  checked(h5().H5Pset_driver(file_access, driver, static_cast<const void*>(&place)));
}

}  // namespace onepass::detail::inline data::hdf5
