"""The limit on the magnitude of a model's numeric inputs."""

from .frame import Frame

MAX_ABS_VALUE = 1e140  # values are squared and summed, which must neither overflow nor underflow


def check_magnitude(frame: Frame) -> None:
    """Raise InputError for the first value whose magnitude exceeds MAX_ABS_VALUE."""
    frame.check_values(
        lambda values: abs(values) > MAX_ABS_VALUE,
        f"exceeds {MAX_ABS_VALUE:g} in magnitude. Use NaN for a missing value, or a larger unit.",
    )
