#include "records.hpp"

#include <cmath>
#include <cstring>

namespace onepass::fuzz {

detail::ElementType element_type_of(const Record& record) {
  detail::ElementType element{.fields{}, .unit = record.fields[0]};
  const auto align = [&](std::int64_t size) {
    element.bytes = (element.bytes + size - 1) / size * size;
  };
  const auto append = [&](DType type) {
    const std::int64_t size = detail::size_of(type);
    align(size);
    if (size > detail::size_of(element.unit)) element.unit = type;
    return std::exchange(element.bytes, element.bytes + size);
  };
  for (const DType type : record.fields) element.fields.push_back({type, append(type)});
  if (record.has_unlisted_member) append(record.fields[0]);
  align(detail::size_of(element.unit));
  element.axes = {element.bytes / detail::size_of(element.unit)};
  return element;
}

RecordMemory::RecordMemory(const Record& record, std::int64_t count, std::int64_t stride, int salt)
    : element_(element_type_of(record)),
      count_(count),
      stride_(stride),
      bytes_((count * std::abs(stride) + 1) * element_.bytes) {
  // A printed program has the same pattern.
  for (std::size_t i = 0; i < bytes_.size(); ++i) {
    const std::uint64_t chance = (i + salt) * (i + 7) * 0x9E3779B97F4A7C15 >> 40;
    bytes_[i] = chance % 67 | (chance & 128);
  }
}

std::int64_t RecordMemory::place_of(std::int64_t index, int field) const {
  const std::int64_t first = stride_ < 0 ? (1 - count_) * stride_ : 0;
  return (first + index * stride_) * element_.bytes + element_.fields[field].offset;
}

Exact RecordMemory::get(std::int64_t index, int field) const {
  return test::with_type(element_.fields[field].type, [&](auto value) {
    std::memcpy(static_cast<void*>(&value), &bytes_[place_of(index, field)], sizeof value);
    return static_cast<Exact>(value);
  });
}

void RecordMemory::set(std::int64_t index, int field, Exact value) {
  if (std::isnan(value)) throw Invalid("the bits of a NaN are left open");
  test::with_type(element_.fields[field].type, [&]<class T>(T) {
    const auto typed = static_cast<T>(value);
    std::memcpy(&bytes_[place_of(index, field)], &typed, sizeof typed);
  });
}

detail::RawSpan RecordMemory::span() {
  const Shape strides{stride_};
  return detail::with_inner_axes(
      detail::make_span(&bytes_[place_of(0, 0)], element_.unit, {count_}, &strides, Target::cpu),
      element_.axes);
}

Records::Records(const Step& launch, std::int64_t line_length)
    : from(launch.code.record, line_length, launch.code.record.from_stride, 1),
      to(launch.code.record, Threads(launch).count(), launch.code.record.to_stride, 2) {}

}  // namespace onepass::fuzz
