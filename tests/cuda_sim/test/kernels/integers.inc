// Compiled both by NVRTC and for the host, which must agree on every result.
template <class T>
DEVICE unsigned long long mix_integers(unsigned long long a, unsigned long long b, int operation) {
  using Wide = unsigned long long;
  const T x = static_cast<T>(a);
  const T y = static_cast<T>(b);
  const T divisor = y == 0 || y == static_cast<T>(-1) ? T{7} : y;
  switch (operation) {
    case 0: return static_cast<T>(Wide(x) + Wide(y));
    case 1: return static_cast<T>(Wide(x) * Wide(y) - a);
    case 2: return x / divisor;
    case 3: return x % divisor;
    case 4: return x / 7 + x % 10;
    case 5: return x >> (b % (8 * sizeof(T)));
    case 6: return static_cast<T>(Wide(x) << (b % 64));
    case 7: return x < y ? x : y;
    case 8: return (x >> 3) & 0xF;
    case 9: return ~(x ^ y) | (x & 12);
    case 10: return static_cast<long long>(static_cast<float>(x) / 4);
    case 11: return static_cast<T>(static_cast<double>(x) / 4);
    case 12: return a << (b % 64) | a >> (-b % 64);
    case 13: return (x > y) != (x > 0);
    default: return x < 0 ? 0 - Wide(x) : Wide(x);
  }
}

DEVICE inline unsigned long long mix(unsigned long long a, unsigned long long b, int i) {
  const int operation = i / 8 % 15;
  switch (i % 8) {
    case 0: return mix_integers<signed char>(a, b, operation);
    case 1: return mix_integers<unsigned char>(a, b, operation);
    case 2: return mix_integers<short>(a, b, operation);
    case 3: return mix_integers<unsigned short>(a, b, operation);
    case 4: return mix_integers<int>(a, b, operation);
    case 5: return mix_integers<unsigned>(a, b, operation);
    case 6: return mix_integers<long long>(a, b, operation);
    default: return mix_integers<unsigned long long>(a, b, operation);
  }
}
