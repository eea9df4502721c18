"""For each function, how to draw its arguments. Most are valid, and some are not."""

# With `dict`, the arguments read as they do in a call.
# ruff: noqa: C408

import math
from collections.abc import Callable

import numpy as np
from draws import REALS, TYPES, Arguments, Array, Draw, Shape

Maker = Callable[[Draw], Arguments]
MAKERS: dict[str, Maker] = {}

METHODS = """linear lower higher midpoint nearest inverted_cdf averaged_inverted_cdf
    closest_observation interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased"""
KINDS = "bool,signed integer,unsigned integer,integral,real floating,complex floating,numeric"


def cases(functions: str) -> Callable[[Maker], Maker]:
    def register(maker: Maker) -> Maker:
        MAKERS.update(dict.fromkeys(functions.split(), maker))
        return maker

    return register


def reduced(d: Draw, x: Array) -> Arguments:
    return dict(x=x, **d.some(axis=d.axes(x.ndim), keepdims=d.flag()))


def along(d: Draw, x: Array) -> Arguments:
    return dict(x=x, **d.some(axis=d.axis_or_none(x.ndim)))


def length_along(call: Arguments, default: int | None = -1) -> int:
    """1 for an axis that does not exist."""
    x, axis = call["x"], call.get("axis", default)
    return int(
        x.size if axis is None else x.shape[axis] if -x.ndim <= axis < x.ndim else 1
    )


def offset(d: Draw) -> int:
    return int(d.rarely(d.pick(-40, 40), d.randint(-3, 3)))


def factors(d: Draw) -> Array:
    """So few that their product does not overflow in any order."""
    shape = d.shape()
    return d.array(tuple(min(extent, 18 // len(shape) ** 2 + 1) for extent in shape))


def thin_shape(d: Draw) -> Shape:
    return tuple(d.pick(1, extent) for extent in d.shape())


@cases("zeros_like empty_like ones_like ravel matrix_transpose nonzero")
@cases("sign square reciprocal isnan isinf isfinite")
def one_array(d: Draw) -> Arguments:
    return dict(x=d.array())


@cases("expm1 log1p log2 rint")
def complex_array(d: Draw) -> Arguments:
    x = d.array(dtype=d.pick("complex64", "complex128"))
    scale = d.pick(1, 1, 0.5, 2**-20)
    x.real *= scale
    x.imag *= scale
    return dict(x=x)


@cases("logaddexp logical_xor")
def two_arrays(d: Draw) -> Arguments:
    a = d.array()
    return dict(a=a, b=d.other(d.beside(a.shape)))


@cases("full_like")
def full_like(d: Draw) -> Arguments:
    x = d.array()
    return dict(x=x, fill_value=d.pick(d.number(), d.other(d.beside(x.shape))))


@cases("reshape")
def reshape(d: Draw) -> Arguments:
    x = d.array()
    shape = d.sample([math.prod(x.shape[:2]), *x.shape[2:], 1], max(x.ndim, 2))
    shape[0] = d.pick(shape[0], -1)
    return dict(x=x, shape=d.rarely((-1, -1), d.like(tuple(shape))))


@cases("squeeze flip")
def some_axes(d: Draw) -> Arguments:
    x = d.array(thin_shape(d))
    return dict(x=x, **d.some(axis=d.axes(x.ndim)))


@cases("expand_dims")
def expand_dims(d: Draw) -> Arguments:
    x, count = d.array(), d.randrange(3)
    return dict(
        x=x, axis=d.pick(d.axis(x.ndim + 1), d.several_axes(x.ndim + count, count))
    )


@cases("permute_dims")
def permute_dims(d: Draw) -> Arguments:
    x = d.array()
    return dict(x=x, **d.some(axes=d.several_axes(x.ndim, x.ndim)))


@cases("moveaxis")
def moveaxis(d: Draw) -> Arguments:
    x = d.array(d.shape(1, 2, 3, 4))
    count = d.randint(0, x.ndim)
    source, destination = (d.several_axes(x.ndim, count) for _ in range(2))
    return dict(x=x, source=source, destination=destination)


@cases("swapaxes")
def swapaxes(d: Draw) -> Arguments:
    x = d.array()
    return dict(x=x, axis1=d.axis(x.ndim), axis2=d.axis(x.ndim))


@cases("tile")
def tile(d: Draw) -> Arguments:
    reps = tuple(
        d.rarely(d.pick(-1, 0), d.randint(1, 3)) for _ in range(d.randrange(4))
    )
    return dict(x=d.array(), reps=reps)


@cases("repeat")
def repeat(d: Draw) -> Arguments:
    call = along(d, d.array())
    counts = d.indices(d.beside((length_along(call, None),)), 0, 4)
    return dict(call, repeats=d.pick(d.rarely(-1, d.randrange(4)), counts, counts))


@cases("take_along_axis")
def take_along_axis(d: Draw) -> Arguments:
    call = along(d, d.array())
    axis, length = call.get("axis", -1), length_along(call)
    shape = [d.pick(1, n, n, n) if n != 1 else d.extent() for n in call["x"].shape]
    if axis is None:
        shape = [d.extent()]
    elif -len(shape) <= axis < len(shape):
        shape[axis] = d.extent()
    return dict(call, indices=d.indices(d.like(tuple(shape)), -length, length))


@cases("tril triu diag")
def matrix(d: Draw) -> Arguments:
    return dict(x=d.array(), **d.some(k=offset(d)))


@cases("diagonal trace")
def diagonals(d: Draw) -> Arguments:
    x = d.array(d.shape(2, 3, 4))
    axes = dict(zip(["axis1", "axis2"], d.several_axes(max(x.ndim, 2), 2)))
    return dict(x=x, **d.some(offset=offset(d), **axes))


@cases("cross")
def cross(d: Draw) -> Arguments:
    shape = d.shape(0, 1, 2)
    axis = d.rarely(d.axis(len(shape) + 1), d.pick(0, -1))
    a, b = (
        (3, *s) if axis == 0 else (*s, d.rarely(2, 3)) for s in (shape, d.beside(shape))
    )
    return dict(a=d.array(a), b=d.other(b), **d.some(axis=axis))


@cases("vector_norm")
def vector_norm(d: Draw) -> Arguments:
    return reduced(d, d.array()) | d.some(
        ord=d.pick(0, 1, 2, 1.5, 0.5, -1, np.inf, -np.inf)
    )


@cases("sort argsort")
def sorts(d: Draw) -> Arguments:
    d.is_vast = True
    return along(d, d.array(d.long_shape())) | d.some(descending=d.flag())


@cases("partition argpartition")
def partitions(d: Draw) -> Arguments:
    d.is_vast = True
    call = along(d, d.array(d.long_shape()))
    kth = tuple(
        d.axis(length_along(call)) for _ in range(d.rarely(17, d.pick(1, 1, 2, 3)))
    )
    return dict(call, kth=kth)


@cases("top_k")
def top_k(d: Draw) -> Arguments:
    d.is_vast = True
    x = d.array(d.long_shape())
    call = dict(x=x, **d.some(axis=d.axis(x.ndim), largest=d.flag()))
    length = length_along(call)
    return dict(call, k=d.rarely(d.pick(-1, length + 1), d.randint(0, length)))


@cases("median nanmedian")
def medians(d: Draw) -> Arguments:
    return reduced(d, d.array(d.long_shape()))


def quantiles(d: Draw, whole: int) -> Arguments:
    def share() -> float:
        return float(whole * d.pick(0, 1, 0.5, 0.25, 0.1, 0.7, d.random(), d.random()))

    shape = d.pick((), (0,), (1,), (2,), (3,), (6,), (2, 2))
    shares = np.array([share() for _ in range(math.prod(shape))]).reshape(shape)
    q = d.rarely(
        d.pick(-0.5, np.nan, np.array([0, whole + 0.5])), d.pick(share(), shares)
    )
    method = d.rarely("cubic", METHODS.split()[d.turn % 13])
    x = d.array(d.long_shape())
    # NumPy takes the slices that hold NaN one by one.
    call = reduced(d, x) if x.size < 999 else dict(x=x, axis=int(np.argmax(x.shape)))
    return dict(call, q=q) | ({} if d.one_in(8) else dict(method=method))


cases("quantile nanquantile")(lambda d: quantiles(d, 1))
cases("percentile nanpercentile")(lambda d: quantiles(d, 100))


def sought(d: Draw, table: Array) -> Array:
    """Often has elements of the table."""
    shape = d.shape() if table.size < 999 else (9,)
    if table.size and d.flag():
        return np.asarray(d.bulk.choice(table.ravel(), shape))
    return d.other(shape)


@cases("searchsorted")
def searchsorted(d: Draw) -> Arguments:
    d.is_vast = True
    a = d.array(d.long_shape(1))
    call = dict(
        a=a, v=sought(d, a), **d.some(side=d.rarely("up", d.pick("left", "right")))
    )
    if a.ndim != 1:
        return call
    if d.one_in(4):
        return dict(call, sorter=d.rarely(np.arange(a.size + 1), np.argsort(a)))
    return dict(call, a=np.sort(a))


@cases("digitize")
def digitize(d: Draw) -> Arguments:
    bins = d.array(d.shape(1))
    x = sought(d, bins)
    if bins.ndim == 1:
        # Bins with NaN neither rise nor fall.
        bins = bins[~np.isnan(bins)]
        bins = d.rarely(bins, np.sort(bins)[:: d.pick(1, -1)])
    return dict(x=x, bins=bins, **d.some(right=d.flag()))


@cases("isin")
def isin(d: Draw) -> Arguments:
    d.is_vast = True
    table = d.array(d.long_shape())
    return dict(
        element=sought(d, table), test_elements=table, **d.some(invert=d.flag())
    )


@cases("interp")
def interp(d: Draw) -> Arguments:
    xp = d.rising(d.extent())
    call = dict(x=sought(d, xp), xp=xp, fp=d.array(d.like(xp.shape)))
    if d.one_in(4):
        # No two of the points have the same phase.
        return dict(call, period=d.rarely(0, d.pick(7.03125, -11.03125, 360)))
    return call | d.some(left=d.number(), right=d.number())


@cases("unique_values unique_counts unique_inverse unique_all")
def distinct(d: Draw) -> Arguments:
    d.is_vast = True
    return dict(x=d.array(d.long_shape()))


cases("unique")(lambda d: distinct(d) | d.some(equal_nan=d.flag()))
cases("ptp")(lambda d: reduced(d, d.array()))
cases("nanprod")(lambda d: reduced(d, factors(d)))
cases("nanvar nanstd")(
    lambda d: reduced(d, d.array()) | d.some(ddof=d.pick(0, 1, 1, 3))
)
cases("nanargmin nanargmax")(lambda d: along(d, d.array()) | d.some(keepdims=d.flag()))
cases("cummin cummax")(lambda d: along(d, d.array(d.long_shape())))
cases("nancumsum")(lambda d: along(d, d.array()))
cases("nancumprod")(lambda d: along(d, factors(d)))


@cases("cumulative_sum cumulative_prod")
def cumulative(d: Draw) -> Arguments:
    return along(d, factors(d)) | d.some(include_initial=d.flag())


def weights_of(d: Draw, shape: Shape) -> Array:
    """Their sums are exact, and do not cancel."""
    return np.asarray(d.bulk.integers(0, 4, d.like(shape)), d.other_type())


@cases("average")
def average(d: Draw) -> Arguments:
    call = reduced(d, d.array())
    shape = call["x"].shape
    if call.get("axis") is not None and d.flag():
        axes = np.atleast_1d(call["axis"]).tolist()
        shape = tuple(length_along(dict(call, axis=axis)) for axis in axes)
    return call | d.some(weights=weights_of(d, shape))


def variables(d: Draw, name: str) -> tuple[Arguments, int]:
    """Also gives the number of observations."""
    count, rowvar = d.extent(), d.flag()

    def shape() -> Shape:
        return d.like(d.pick((count,), (d.extent(), count)[:: 1 if rowvar else -1]))

    call = {name: d.array(shape()), **d.pick({}, dict(y=d.other(shape())))}
    return call | (d.some(rowvar=True) if rowvar else dict(rowvar=False)), count


@cases("cov")
def cov(d: Draw) -> Arguments:
    call, count = variables(d, "m")
    call |= d.some(bias=d.flag(), ddof=d.pick(None, 0, 1, 2))
    if d.flag():
        importance = d.bulk.integers(d.rarely(-1, 0), 5, d.like((count,))) / 2
        times = d.rarely(np.full(count, 1.5), d.indices(d.like((count,)), 0, 4))
        call |= d.some(fweights=times, aweights=np.asarray(importance))
    return call


cases("corrcoef")(lambda d: variables(d, "x")[0])


@cases("diff")
def diff(d: Draw) -> Arguments:
    x = d.array()
    call = dict(
        x=x, **d.some(n=d.rarely(-1, d.pick(0, 1, 1, 2, 3, 7)), axis=d.axis(x.ndim))
    )
    for name in ("prepend", "append"):
        shape, axis = list(x.shape), call.get("axis", -1)
        if -x.ndim <= axis < x.ndim:
            shape[axis] = d.extent()
        if d.one_in(3):
            call[name] = d.pick(d.number(), d.array(()), d.other(d.like(tuple(shape))))
    return call


@cases("gradient")
def gradient(d: Draw) -> Arguments:
    f = d.array(tuple(d.rarely(n, n + 2) for n in d.shape()))
    call = dict(
        f=f, **d.some(axis=d.axes(f.ndim), edge_order=d.rarely(3, d.pick(1, 2)))
    )
    axis = call.get("axis", 0)
    length = length_along(dict(x=f, axis=axis if isinstance(axis, int) else 0))
    coordinates = d.rising(d.rarely(length + 1, length))[:: d.pick(1, -1)]
    return call | d.some(
        spacing=d.pick(2, -0.5, np.array(0.3), coordinates, coordinates)
    )


@cases("trapezoid")
def trapezoid(d: Draw) -> Arguments:
    y = d.array()
    call = dict(y=y, **d.some(axis=d.axis(y.ndim), dx=d.pick(2, 0.1, -1.5)))
    length = length_along(dict(call, x=y))
    coordinates = d.rising(d.rarely(length + 1, length))[:: d.pick(1, -1)]
    return call | d.some(
        x=d.pick(coordinates, d.plain(d.like(y.shape), d.choice(REALS)))
    )


@cases("convolve correlate")
def convolutions(d: Draw) -> Arguments:
    mode = d.rarely("wrap", d.pick("full", "same", "same", "valid"))
    return dict(a=d.array(d.shape(1)), v=d.other(d.shape(1)), **d.some(mode=mode))


@cases("polyval")
def polyval(d: Draw) -> Arguments:
    p = d.array(d.like((d.randrange(6),)))
    return dict(
        p=p, x=d.rarely(2.5, d.other(d.beside(p.shape[1:]) if p.ndim > 1 else None))
    )


@cases("array_equal")
def alike(d: Draw) -> Arguments:
    a = d.array()
    dtype = np.result_type(a, d.other_type())
    b = np.where(
        d.bulk.random(a.shape) < d.pick(0, 0, 0.3), d.array(a.shape, dtype.name), a
    )
    return dict(a=a, b=d.rarely(d.other(), b), **d.some(equal_nan=d.flag()))


@cases("isclose allclose")
def nearly_alike(d: Draw) -> Arguments:
    call = alike(d)
    if call["b"].dtype.kind in "fc":
        call["b"] *= d.pick(1, 1 + 2**-18, 1 + 2**-15, 1.25)
    return call | d.some(rtol=d.pick(0, 1e-3, 0.22), atol=d.pick(0, 1e-3, 1))


@cases("nan_to_num")
def nan_to_num(d: Draw) -> Arguments:
    d.is_vast = True
    return dict(
        x=d.array(),
        **d.some(nan=d.pick(-1.5, np.inf), posinf=d.pick(9, None), neginf=-0.1),
    )


@cases("split array_split")
def splits(d: Draw) -> Arguments:
    x = d.array()
    positions = tuple(d.randint(-4, 8) for _ in range(d.randrange(4)))
    sections = d.rarely(d.pick(0, -1), d.randint(1, 4))
    return dict(x=x, cuts=d.pick(sections, positions), **d.some(axis=d.axis(x.ndim)))


@cases("unstack")
def unstack(d: Draw) -> Arguments:
    x = d.array()
    return dict(x=x, **d.some(axis=d.axis(x.ndim)))


@cases("meshgrid")
def meshgrid(d: Draw) -> Arguments:
    arrays = [
        d.other(d.pick((d.extent(),), (d.extent(),), (), (2, 2)))
        for _ in range(d.turn % 5)
    ]
    return dict(arrays=arrays, **d.some(indexing=d.rarely("yx", d.pick("xy", "ij"))))


@cases("broadcast_arrays")
def broadcast_arrays(d: Draw) -> Arguments:
    shape = d.shape()
    return dict(arrays=[d.other(d.beside(shape)) for _ in range(d.randrange(4))])


@cases("broadcast_shapes")
def broadcast_shapes(d: Draw) -> Arguments:
    shape = d.shape()
    return {
        name: d.rarely((-2,), d.beside(shape)) for name in "abvx"[: d.randint(1, 4)]
    }


@cases("select")
def select(d: Draw) -> Arguments:
    shape, count = d.shape(), d.rarely(0, d.randint(1, 3))
    conditions = [
        d.ties(d.beside(shape), d.rarely("int32", "bool")) for _ in range(count)
    ]
    choices = [d.other(d.beside(shape)) for _ in range(d.rarely(2, count))]
    default = d.pick(d.number(), d.other(d.beside(shape)))
    return dict(condlist=conditions, choicelist=choices, **d.some(default=default))


@cases("bincount")
def bincount(d: Draw) -> Arguments:
    shape = d.long_shape(1)
    x = d.rarely(d.ties(shape, "bool"), d.indices(shape, 0, d.pick(3, 100)))
    return dict(
        x=x,
        **d.some(weights=d.array(d.like(shape)), minlength=d.rarely(-1, d.extent())),
    )


def bins_of(d: Draw) -> int | Array:
    edges = d.rising(d.rarely(1, d.randint(2, 8)))
    bins: int | Array = d.rarely(
        d.pick(0, 2.5, edges[::-1]), d.pick(edges, d.randint(1, 12))
    )
    return bins


def bin_range(d: Draw) -> Array:
    usual = d.pick((-3, 3), (0, 1), (-0.1, 2.3), (2, 2), (-99, 99))
    return np.array(d.rarely(d.pick((1, 0), (0, np.inf)), usual), float)


def heights(d: Draw, shape: Shape) -> Arguments:
    return d.some(density=d.flag()) | d.choice([{}, dict(weights=weights_of(d, shape))])


@cases("histogram")
def histogram(d: Draw) -> Arguments:
    x = d.array(d.long_shape())
    return dict(
        x=x, **d.some(bins=bins_of(d), range=bin_range(d)), **heights(d, x.shape)
    )


@cases("histogram2d")
def histogram2d(d: Draw) -> Arguments:
    x = d.array(d.long_shape(1))
    call = dict(x=x, y=d.other(d.like(x.shape)), x_bins=bins_of(d), y_bins=bins_of(d))
    return (
        call | d.some(x_range=bin_range(d), y_range=bin_range(d)) | heights(d, x.shape)
    )


@cases("eye")
def eye(d: Draw) -> Arguments:
    columns = d.rarely(-1, d.pick(None, d.extent()))
    return dict(
        N=d.rarely(-1, d.extent()), dtype=d.dtype, **d.some(M=columns, k=offset(d))
    )


@cases("linspace")
def linspace(d: Draw) -> Arguments:
    start, stop = (
        d.rarely(-7.5, d.pick(0, 1, 0.1, 100, d.uniform(0, 120))) for _ in range(2)
    )
    call = dict(start=start, stop=stop, num=d.rarely(-1, d.extent()), dtype=d.dtype)
    return call | d.some(endpoint=d.flag())


def type_pair(d: Draw) -> tuple[str, str]:
    """Any 169 cases in a row have all the pairs."""
    return TYPES[d.turn % 13], TYPES[d.turn // 13 % 13]


@cases("result_type")
def result_type(d: Draw) -> Arguments:
    a, b = type_pair(d)
    return dict(a=a, b=np.zeros((), b), **d.pick({}, dict(v=d.choice(TYPES))))


cases("can_cast")(lambda d: dict(zip("ab", type_pair(d))))
cases("finfo iinfo")(lambda d: dict(dtype=d.dtype))


@cases("isdtype")
def isdtype(d: Draw) -> Arguments:
    return dict(dtype=TYPES[d.turn % 13], kind=[*KINDS.split(","), "real"][d.turn % 8])


def ufunc(d: Draw) -> Arguments:
    """The function's type nearly always holds the array's."""
    types = ["int32", "uint64", "float32", "float64", "complex128"]
    dtype = d.choice(d.rarely(types, [t for t in types if np.can_cast(d.dtype, t)]))
    return dict(ufunc=d.pick("add", "subtract"), dtype=dtype)


@cases("accumulate")
def accumulate(d: Draw) -> Arguments:
    return unstack(d) | ufunc(d)


@cases("outer")
def outer(d: Draw) -> Arguments:
    return dict(a=d.array(), b=d.array(d.shape(0, 1, 2)), **ufunc(d))
