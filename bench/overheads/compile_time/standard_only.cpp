#include <complex>
#include <functional>
#include <vector>
