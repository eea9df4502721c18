// Needs the component's header and library, and Arrow only when it runs.
#include <onepass/parquet.hpp>

int main() {
  using namespace onepass;
  Table table;
  table.set("x", Array{1, 2, 3});
  write_parquet("x.parquet", table);
  return read_parquet("x.parquet").rows() == 3 ? 0 : 1;
}
