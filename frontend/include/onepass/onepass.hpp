// All of onepass.
#pragma once

#include <onepass/arrange.hpp>
#include <onepass/array.hpp>
#include <onepass/compare.hpp>
#include <onepass/control.hpp>
#include <onepass/create.hpp>
#include <onepass/delayed.hpp>
#include <onepass/error.hpp>
#include <onepass/eval.hpp>
#include <onepass/expr.hpp>
#include <onepass/format.hpp>
#include <onepass/hdf5.hpp>
#include <onepass/kernel.hpp>
#include <onepass/math.hpp>
#include <onepass/npy.hpp>
#include <onepass/operators.hpp>
#include <onepass/random.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>
#include <onepass/span.hpp>
#include <onepass/stats.hpp>
#include <onepass/table.hpp>
#include <onepass/target.hpp>
#include <onepass/thread.hpp>
#include <onepass/vectorize.hpp>
#include <onepass/view.hpp>
