#include "data/formats/hdf5/blosc.hpp"

#include <dlfcn.h>

#include <memory>

#include "data/formats/late_library.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

/// The two functions of c-blosc that are needed. They are declared here, so that the build needs no
/// header, and the library may be installed afterwards.
struct Libblosc {
  int (*validate)(const void* packed, std::size_t packed_bytes, std::size_t* bytes) = nullptr;
  int (*decompress)(const void* packed, void* to, std::size_t room, int threads) = nullptr;
  std::string problem{};
};

Libblosc load_libblosc() {
  constexpr const char* soname = "libblosc.so.1";
  Libblosc library;
  const auto find = [&]<class F>(void* handle, const char* name, F& function) {
    function = reinterpret_cast<F>(dlsym(handle, name));
    return function != nullptr;
  };
  void* const handle = open_late_library(soname, soname, "blosc_decompress");
  if (handle == nullptr || !find(handle, "blosc_cbuffer_validate", library.validate) ||
      !find(handle, "blosc_decompress_ctx", library.decompress)) {
    library.problem = fmt::format(
        "it is compressed with Blosc, and c-blosc 1.16 or newer cannot be loaded: {}; install it, "
        "on Debian as libblosc1",
        dlerror());
  }
  return library;
}

const Libblosc& libblosc() {
  const NoFork no_fork;
  static const Libblosc* const library = new Libblosc(load_libblosc());
  return *library;
}

/// A session guards these.
int blosc_users = 0;
bool has_own_blosc = false;

/// Gives 0, which is how a filter fails.
std::size_t refuse_chunk(const char* why) {
  h5().H5Epush2(H5E_DEFAULT, "onepass", "blosc", 0, h5().constant("H5E_ERR_CLS_g"),
                h5().constant("H5E_PLINE_g"), h5().constant("H5E_CANTFILTER_g"), "%s%s",
                own_error_mark, why);
  return 0;
}

std::size_t decode_chunk(unsigned flags, std::size_t count, const unsigned* settings,
                         std::size_t packed_bytes, std::size_t* capacity, void** buffer) {
  constexpr const char* damaged = "one of its Blosc chunks is damaged; copy or write it again";
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  std::size_t bytes = 0;
  if (libblosc().validate(*buffer, packed_bytes, &bytes) != 0) return refuse_chunk(damaged);
  // The fourth setting is the size of a chunk, and libhdf5 would read beyond a shorter one. A
  // checksum, or the stored form of a string's pointer, makes it longer.
  const std::size_t stated = count >= 4 ? settings[3] : 0;
  if (stated == 0 || bytes < stated || bytes > 2 * stated + 64) return refuse_chunk(damaged);

  std::unique_ptr<void, herr_t (*)(void*)> chunk(h5().H5allocate_memory(bytes, false),
                                                 h5().H5free_memory);
  if (chunk == nullptr) return refuse_chunk("there is no memory for one of its Blosc chunks");
  const int made = libblosc().decompress(*buffer, chunk.get(), bytes, 1);
  // That is c-blosc's code for a codec that it was built without.
  if (made == -5) return refuse_chunk("a Blosc chunk is damaged, or c-blosc lacks its codec");
  if (std::cmp_not_equal(made, bytes)) return refuse_chunk(damaged);
  h5().H5free_memory(std::exchange(*buffer, chunk.release()));
  *capacity = bytes;
  return bytes;
}

}  // namespace

std::string blosc_problem() { return libblosc().problem; }

bool is_registered(H5Z_filter_t filter) {
  unsigned abilities = 0;
  return h5().H5Zget_filter_info(filter, &abilities) >= 0 && abilities != 0;
}

BloscRegistration::BloscRegistration() {
  const Session session;
  if (!is_registered(blosc_filter)) {
    if (const std::string problem = blosc_problem(); !problem.empty()) throw Failure(problem);
    const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                              .id = blosc_filter,
                              .encoder_present = 0,
                              .decoder_present = 1,
                              .name = "blosc",
                              .can_apply = nullptr,
                              .set_local = nullptr,
                              .filter = decode_chunk};
    checked(h5().H5Zregister(&filter));
    has_own_blosc = true;
  }
  ++blosc_users;
}

BloscRegistration::~BloscRegistration() {
  const Session session;
  if (--blosc_users > 0 || !has_own_blosc) return;
  // A filter that encodes is one that the application has put in the place of ours.
  unsigned abilities = 0;
  h5().H5Zget_filter_info(blosc_filter, &abilities);
  // libhdf5 refuses while the application has such a dataset open. The next reader tries again.
  has_own_blosc =
      abilities == H5Z_FILTER_CONFIG_DECODE_ENABLED && h5().H5Zunregister(blosc_filter) < 0;
}

}  // namespace onepass::detail::inline data::hdf5
