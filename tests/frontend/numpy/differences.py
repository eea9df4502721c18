"""The documented differences from NumPy, each as a rule that stands between a case and NumPy.

A rule gets the arguments, and `ask`, which takes those that it wants changed. It gives the
library's answer, or raises `Refused`. Earlier rules stand further from NumPy.
"""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from client import Refused
from draws import Arguments, Array
from numpy.lib.array_utils import normalize_axis_tuple
from oracle import ask_numpy

Ask = Callable[..., Any]
Rule = Callable[[Ask, Arguments], Any]
RULES: dict[str, list[Rule]] = defaultdict(list)

QUANTILES = "quantile nanquantile percentile nanpercentile"


def rule(functions: str) -> Callable[[Rule], Rule]:
    def register(body: Rule) -> Rule:
        for function in functions.split():
            RULES[function].append(body)
        return body

    return register


def expected(function: str, call: Arguments, first_rule: int = 0) -> Any:
    if first_rule == len(RULES[function]):
        return ask_numpy(function, call)

    def ask(**changes: Any) -> Any:
        return expected(function, call | changes, first_rule + 1)

    return RULES[function][first_rule](ask, call)


def refuse_if(condition: Any) -> None:
    if condition:
        raise Refused


def mean_type(x: Array) -> Any:
    return x.dtype if x.dtype.kind in "fc" else np.dtype(float)


def fitted(value: Any, dtype: Any) -> Array:
    """An array never narrows unasked, and a number must be one that the type can hold."""
    if isinstance(value, np.ndarray):
        refuse_if(not np.can_cast(value.dtype, dtype))
    elif isinstance(value, complex):
        refuse_if(dtype.kind != "c")
    elif dtype.kind == "b":
        refuse_if(not isinstance(value, bool))
    elif dtype.kind in "iu":
        refuse_if(np.array(value).astype(dtype) != value)
    return np.array(value).astype(dtype)


@rule(
    f"sort argsort partition argpartition top_k median nanmedian {QUANTILES} searchsorted"
)
@rule("digitize ptp nanargmin nanargmax cummin cummax histogram histogram2d")
def complex_numbers_have_no_order(ask: Ask, call: Arguments) -> Any:
    refuse_if(any(np.iscomplexobj(value) for value in call.values()))
    return ask()


@rule("interp")
def complex_numbers_lie_between_no_points(ask: Ask, call: Arguments) -> Any:
    refuse_if(np.iscomplexobj(call["x"]))
    return ask()


@rule("logical_xor")
def complex_numbers_are_no_conditions(ask: Ask, call: Arguments) -> Any:
    return complex_numbers_have_no_order(ask, call)


@rule("squeeze ptp nanprod nanvar nanstd nanargmin nanargmax nancumsum nancumprod")
@rule("average vector_norm")
def an_array_with_no_axes_has_no_axis_0(ask: Ask, call: Arguments) -> Any:
    refuse_if(call["x"].ndim == 0 and call.get("axis") in (0, -1))
    return ask()


@rule(f"digitize {QUANTILES}")
def an_empty_result_has_no_errors_of_values(ask: Ask, call: Arguments) -> Any:
    """Those come from evaluation, which has nothing to do."""
    name = "q" if "q" in call else "bins"
    if call["x"].size > 0 or not isinstance(call[name], np.ndarray):
        return ask()
    harmless = ask(**{name: np.zeros_like(call[name])})
    return ask() if np.size(harmless) > 0 else harmless


@rule("interp")
def nor_is_the_period_checked_for_an_empty_result(ask: Ask, call: Arguments) -> Any:
    return ask(period=1) if call["x"].size == 0 and "period" in call else ask()


@rule("isin")
def isin_compares_only_with_the_test_elements(ask: Ask, call: Arguments) -> Any:
    """NumPy also finds an integer if another one of `element` rounds to the same `double`."""
    element, table = call["element"], call["test_elements"]
    return (
        ask(element=element.astype(np.result_type(element, table)))
        if table.dtype.kind in "fc"
        else ask()
    )


@rule("tile repeat bincount histogram2d")
def bad_arguments_are_refused_without_elements_too(ask: Ask, call: Arguments) -> Any:
    refuse_if(any(np.less(call.get(name, 0), 0).any() for name in ("reps", "repeats")))
    refuse_if("weights" in call and call["weights"].shape != call["x"].shape)
    return ask()


@rule("digitize")
def the_direction_of_bins_is_found_exactly(ask: Ask, call: Arguments) -> Any:
    """NumPy rounds them to `double` for that."""
    ask(
        bins=np.unique(call["bins"], return_inverse=True)[1].reshape(call["bins"].shape)
    )
    bins, side = call["bins"], "left" if call.get("right") else "right"
    if len(bins) > 1 and bins[0] > bins[-1] and float(bins[0]) == float(bins[-1]):
        return len(bins) - bins[::-1].searchsorted(call["x"], side)
    return ask()


@rule("reciprocal")
def the_reciprocal_of_a_complex_infinity_is_0(ask: Ask, call: Arguments) -> Any:
    x = call["x"]
    return ask(x=np.where(np.isinf(x), np.inf, x)) if x.dtype.kind == "c" else ask()


@rule("repeat")
def repeats_may_be_uint64(ask: Ask, call: Arguments) -> Any:
    repeats = np.asarray(call["repeats"])
    return ask(repeats=repeats.astype(int)) if repeats.dtype == np.uint64 else ask()


@rule("correlate")
def correlate_takes_numbers_as_convolve_does(ask: Ask, call: Arguments) -> Any:
    return ask(a=np.atleast_1d(call["a"]), v=np.atleast_1d(call["v"]))


@rule("polyval")
def no_coefficients_still_give_the_common_type(ask: Ask, call: Arguments) -> Any:
    return np.asarray(ask(), np.result_type(call["p"], np.asarray(call["x"])))


@rule("bincount")
def no_weights_still_add_up_to_double(ask: Ask, call: Arguments) -> Any:
    refuse_if(np.iscomplexobj(call.get("weights", 0)))
    return ask().astype(float) if "weights" in call else ask()


@rule("empty_like")
def empty_holds_zeros(ask: Ask, call: Arguments) -> Any:
    return np.zeros_like(ask())


@rule("full_like")
def the_fill_value_must_fit(ask: Ask, call: Arguments) -> Any:
    value, dtype = call["fill_value"], call["x"].dtype
    # As in `full`, any real number gives a `bool`.
    return (
        ask()
        if dtype == bool and isinstance(value, int | float)
        else ask(fill_value=fitted(value, dtype))
    )


@rule("diff")
def what_diff_adds_must_fit(ask: Ask, call: Arguments) -> Any:
    added = [
        name for name in ("prepend", "append") if name in call and call.get("n") != 0
    ]
    return ask(**{name: fitted(call[name], call["x"].dtype) for name in added})


@rule("select")
def the_default_must_fit_the_choices(ask: Ask, call: Arguments) -> Any:
    return ask(
        default=fitted(call.get("default", False), np.result_type(*call["choicelist"]))
    )


@rule("accumulate outer")
def a_vectorized_function_has_one_signature(ask: Ask, call: Arguments) -> Any:
    arrays = [name for name in "xab" if name in call]
    return ask(**{name: fitted(call[name], np.dtype(call["dtype"])) for name in arrays})


@rule("linspace")
def the_ends_of_linspace_must_fit(ask: Ask, call: Arguments) -> Any:
    if np.dtype(call["dtype"]).kind in "iu":
        for number in np.floor(ask(dtype=float)):
            fitted(number, np.dtype(call["dtype"]))
    return ask()


@rule("sign square")
def small_integers_become_int(ask: Ask, call: Arguments) -> Any:
    return ask(x=call["x"].astype(np.int32)) if call["x"].itemsize < 4 else ask()


@rule("reciprocal logaddexp")
def an_integer_operand_counts_as_double(ask: Ask, call: Arguments) -> Any:
    return ask(**{name: x.astype(mean_type(x)) for name, x in call.items()})


@rule("cross")
def cross_takes_only_vectors_of_3(ask: Ask, call: Arguments) -> Any:
    refuse_if(any(call[name].shape[call.get("axis", -1)] != 3 for name in "ab"))
    return ask()


@rule(f"median nanmedian {QUANTILES}")
def quantiles_have_the_type_of_the_mean(ask: Ask, call: Arguments) -> Any:
    return np.asarray(ask(x=call["x"].astype(float)), mean_type(call["x"]))


@rule(f"median nanmedian {QUANTILES}")
def quantiles_of_no_numbers_have_the_usual_shape_and_checks(
    ask: Ask, call: Arguments
) -> Any:
    """NumPy's shortcuts lose the axes of `q`, skip the method, or fail to reshape."""
    x = call["x"]
    if not np.isnan(x).all():
        return ask()
    axis = call.get("axis")
    reduced = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    ask(x=np.ones([1] * x.ndim))
    if x.size == 0 and any(x.shape[each] == 0 for each in reduced):
        ask(**{"q": 0} if "q" in call else {})
    rest = np.sum(x, reduced, keepdims=call.get("keepdims", False)).shape
    return np.full(np.shape(call.get("q", 0)) + rest, np.nan)


@rule(f"median nanmedian {QUANTILES}")
def beside_an_infinity_a_quantile_is_that_infinity(ask: Ask, call: Arguments) -> Any:
    """Vast numbers stand in for the infinities. Between the two, the result is NaN."""
    x = call["x"]
    if not np.isinf(x).any():
        return ask()
    is_high = ask(x=np.clip(x, -1e100, 1e200)) > 1e50
    is_low = ask(x=np.clip(x, -1e200, 1e100)) < -1e50
    finite = ask(x=np.clip(x, -1e100, 1e100))
    return np.select(
        [is_high & is_low, is_high, is_low], [np.nan, np.inf, -np.inf], finite
    )


@rule("nanquantile nanpercentile")
def the_axes_of_q_come_first(ask: Ask, call: Arguments) -> Any:
    """NumPy mixes them up with the others if there are several."""
    if np.ndim(call["q"]) < 2:
        return ask()
    result = ask(q=call["q"].ravel())
    return result.reshape(call["q"].shape + result.shape[1:])


@rule("average")
def average_has_the_type_of_the_mean(ask: Ask, call: Arguments) -> Any:
    refuse_if(
        np.iscomplexobj(call.get("weights", 0)) and not np.iscomplexobj(call["x"])
    )
    return np.asarray(
        ask(x=call["x"].astype(mean_type(call["x"]))), mean_type(call["x"])
    )


@rule("average")
def average_without_weights_is_the_mean(ask: Ask, call: Arguments) -> Any:
    """NumPy divides by the size of the result, which may be 0."""
    return (
        ask()
        if "weights" in call
        else np.mean(call["x"], call.get("axis"), keepdims=call.get("keepdims", False))
    )


@rule("cov corrcoef")
def y_may_be_complex_only_if_m_is(ask: Ask, call: Arguments) -> Any:
    refuse_if(
        np.iscomplexobj(call.get("y", 0))
        and not np.iscomplexobj(call["m" if "m" in call else "x"])
    )
    return ask()


@rule("cov corrcoef")
def all_variables_are_read_alike(ask: Ask, call: Arguments) -> Any:
    """NumPy does not transpose a `y` of one row, and ignores all else if `m` has no variables."""
    name = "m" if "m" in call else "x"
    arrays = [call[each] for each in (name, "y") if each in call]
    rows = np.concatenate(
        [np.atleast_2d(x if call.get("rowvar", True) else x.T) for x in arrays]
    )
    if len(rows) > 0:
        return ask(**{name: rows}, y=None, rowvar=True)
    # The result is empty, so only the weights' shapes and types are checked.
    weights = {k: np.ones_like(v) for k, v in call.items() if k.endswith("weights")}
    with contextlib.suppress(ZeroDivisionError):
        ask(**{name: np.ones((1, *rows.shape[1:]))}, y=None, rowvar=True, **weights)
    return np.zeros((0, 0), np.result_type(rows, float))


@rule("gradient")
def gradient_works_in_the_type_of_the_mean(ask: Ask, call: Arguments) -> Any:
    """NumPy refuses `bool`, and rounds its weights to the type of the coordinates."""
    spacing = (
        {"spacing": np.asarray(call["spacing"], float)} if "spacing" in call else {}
    )
    return ask(f=call["f"].astype(mean_type(call["f"])), **spacing)


@rule("gradient")
def gradients_are_one_array(ask: Ask, call: Arguments) -> Any:
    result = ask()
    return np.stack(result) if isinstance(result, tuple) else result


@rule("trapezoid")
def trapezoid_has_the_type_of_the_mean_and_does_not_wrap(
    ask: Ask, call: Arguments
) -> Any:
    arrays = {
        name: call[name].astype(mean_type(call[name])) for name in "yx" if name in call
    }
    return np.asarray(ask(**arrays), mean_type(call["y"]))


@rule("trapezoid")
def x_must_fit_y(ask: Ask, call: Arguments) -> Any:
    if "x" in call:
        x, y = call["x"], call["y"]
        from_end = range(-y.ndim, 0)[call.get("axis", -1)]
        refuse_if(x.shape[0 if x.ndim == 1 else from_end] != y.shape[from_end])
    return ask()


@rule("unique_values unique_counts unique_inverse unique_all")
def unique_values_are_sorted(ask: Ask, call: Arguments) -> Any:
    result = ask()
    return (
        result if isinstance(result, tuple) else np.unique(call["x"], equal_nan=False)
    )


@rule("histogram2d")
def points_in_a_plane_are_double(ask: Ask, call: Arguments) -> Any:
    return ask(x=call["x"].astype(float), y=call["y"].astype(float))


@rule("histogram2d")
def even_bins_have_a_width_as_in_histogram(ask: Ask, call: Arguments) -> Any:
    heights, *edges = ask()
    refuse_if(any((np.diff(along) == 0).any() for along in edges))
    return heights, *edges


@rule("histogram histogram2d")
def edges_and_sums_of_weights_are_double(ask: Ask, call: Arguments) -> Any:
    weights = {"weights": call["weights"].astype(float)} if "weights" in call else {}
    heights, *edges = ask(**weights, density=False)
    edges = [along.astype(float) for along in edges]
    if call.get("density"):
        areas = functools.reduce(np.multiply.outer, map(np.diff, edges))
        heights = heights / areas / heights.sum()
    return [heights.astype(float) if "density" in call else heights, *edges]
