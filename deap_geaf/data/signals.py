"""Pictures and sounds as tables, with a row for each pixel or sample."""

import struct
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_geaf.data.columns.numbers import Number
from deap_geaf.data.schema import Schema, blaming
from deap_geaf.data.tables import Table
from deap_geaf.errors import InputError, check_range
from deap_geaf.storage import StrPath, replacing

MAX_ROWS = 25_000_000

_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm")
_CHANNELS = {1: ["grey"], 2: ["grey", "alpha"], 3: ["red", "green", "blue"]}
_CHANNELS[4] = [*_CHANNELS[3], "alpha"]


@dataclass(frozen=True)
class Picture:
    """``x`` and ``y`` count pixels from the top left corner. Values go from 0 to 1."""

    #: (height, width, channels)
    pixels: np.ndarray

    suffix = ".png"

    @property
    def coordinates(self) -> pd.DataFrame:
        y, x = np.indices(self.pixels.shape[:2], float).reshape(2, -1)
        return pd.DataFrame({"x": x, "y": y})

    @property
    def channels(self) -> pd.DataFrame:
        count = self.pixels.shape[2]
        return pd.DataFrame(self.pixels.reshape(-1, count), columns=_CHANNELS[count])

    def image(self, values: ArrayLike) -> Any:
        """Other values for its rows, as Pillow's 8-bit image."""
        from PIL import Image

        levels = np.rint(255 * np.clip(values, 0, 1)).astype(np.uint8).reshape(self.pixels.shape)
        return Image.fromarray(levels if levels.shape[2] > 1 else levels[..., 0])

    def write(self, path: StrPath, values: ArrayLike) -> None:
        """Write a PNG file of this shape, with other values for its rows."""
        with replacing(path) as file:
            self.image(values).save(file, "PNG")


@dataclass(frozen=True)
class Sound:
    """The one coordinate is ``seconds``. Values go from -1 to 1."""

    #: (samples, channels)
    samples: np.ndarray
    rate: int

    suffix = ".wav"

    @property
    def coordinates(self) -> pd.DataFrame:
        return pd.DataFrame({"seconds": np.arange(len(self.samples)) / self.rate})

    @property
    def channels(self) -> pd.DataFrame:
        names = [f"channel_{i + 1}" for i in range(self.samples.shape[1])]
        return pd.DataFrame(self.samples, columns=names)

    def write(self, path: StrPath, values: ArrayLike) -> None:
        """Write a 16-bit WAV file of this shape, with other values for its rows."""
        from scipy.io import wavfile

        levels = np.clip(np.rint(2**15 * np.asarray(values)), -(2**15), 2**15 - 1)
        with replacing(path) as file:
            wavfile.write(file, self.rate, levels.astype(np.int16).reshape(self.samples.shape))


def is_signal(path: StrPath) -> bool:
    """Whether its name is that of a picture or of a WAV file."""
    return Path(path).suffix.lower() in (*_PICTURES, ".wav")


def read_signal(path: StrPath) -> Picture | Sound:
    """Read a picture or a WAV file."""
    with blaming(path) as path:
        return _read_sound(path) if path.suffix.lower() == ".wav" else _read_picture(path)


def signal_table(path: StrPath) -> Table:
    """The table from a signal's coordinates to its channels."""
    signal = read_signal(path)
    X, y = signal.coordinates, signal.channels
    if not np.isfinite(y).all(axis=None):
        raise InputError(f"{path}: some of its values are not finite")
    schema = Schema([*X, *y], [*y], header=True)
    # A grid has no outliers, and looking for them among millions of rows takes long.
    types: dict[str, Any] = dict.fromkeys(schema.columns, Number(robust=False))
    return Table(Path(path).name, X, y.squeeze(axis=1), schema, len(X), types=types)


def _read_picture(path: Path) -> Picture:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as opened:
            check_range("the number of pixels", opened.width * opened.height, 1, MAX_ROWS)
            # A camera's JPEG may carry previews as further frames.
            if opened.format != "MPO" and getattr(opened, "n_frames", 1) > 1:
                raise InputError("it has several frames; save the one to fit")
            image = ImageOps.exif_transpose(opened)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"this is not a readable picture ({error})") from None
    if image.mode[0] in "IF":  # grey, in 16 bits or in floats
        return Picture(np.asarray(image, float)[..., None] / (1 if image.mode == "F" else 65535))
    pixels = np.asarray(image.convert("LA" if Image.getmodebase(image.mode) == "L" else "RGBA"))
    is_opaque = pixels[..., -1].min() == 255
    return Picture((pixels[..., :-1] if is_opaque else pixels) / 255)


def _read_sound(path: Path) -> Sound:
    from scipy.io import wavfile

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Chunk .* not understood")  # tags, and the like
            rate, levels = wavfile.read(path)
    except (ValueError, struct.error) as error:
        raise InputError(f"this is not a readable WAV file ({error})") from None
    check_range("the number of samples", len(levels), 1, MAX_ROWS)
    samples = levels.reshape(len(levels), -1).astype(float)
    if levels.dtype.kind != "f":
        samples /= 2 ** (8 * levels.itemsize - 1)
    return Sound(samples - 1 if levels.dtype.kind == "u" else samples, rate)
