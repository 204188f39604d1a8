"""What every plot needs: axes, names that print as they are, and a check of its input."""

from matplotlib.axes import Axes


def axes_or_new(ax: Axes | None, height: float = 4.5) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # It picks a back end, which callers with an Axes may not want.

    return pyplot.subplots(figsize=(5, height), layout="constrained")[1]


def plain_text(name: object) -> str:
    """Matplotlib would typeset between two `$`, and leave a leading `_` out of the legend."""
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def check_type(value: object, name: str, kind: type, maker: str) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a result of {maker}; got {type(value).__name__}.")
