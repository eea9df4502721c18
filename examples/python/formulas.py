"""Two formulas on NumPy arrays in one pass, with no copy on the way in or out.

ONEPASS_LIBRARY=build/release/libonepass.so python3 examples/python/formulas.py
"""

import numpy as np
import onepass


def main() -> None:
    points = np.random.default_rng(1).normal(size=(100_003, 2))
    x, y = points[:, 0], points[:, 1]  # Strided views.
    inputs = {"x": onepass.Array.from_dlpack(x), "y": onepass.Array.from_dlpack(y)}

    radius = onepass.formula("sqrt(x**2 + y**2)", **inputs)
    is_inside = onepass.formula("x**2 + y**2 < 1", **inputs)
    onepass.compute(radius, is_inside)

    radii = np.from_dlpack(radius.to("cpu"))
    inside = np.from_dlpack(is_inside.to("cpu"))
    np.testing.assert_allclose(radii, np.hypot(x, y))
    np.testing.assert_array_equal(inside, x**2 + y**2 < 1)
    print(
        f"onepass {onepass.version}: mean radius {radii.mean():.3f}, {inside.mean():.1%} inside"
    )

    try:
        onepass.formula("sqrt(x +* y)", **inputs)
    except onepass.Error as error:
        print(f"A mistake gives status {error.status}: {error}")


if __name__ == "__main__":
    main()
