"""An image file, brought within what every provider takes."""

import re
from io import BytesIO

from PIL import Image, ImageOps

from runs.agents.tools.base import Picture, Result, ToolError

FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
MAX_PIXELS = 50_000_000
LONGEST_EDGE = 1568
SENT_BYTES = 700_000

_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)",
    re.DOTALL,
)


def image_type(data: bytes) -> str:
    """The media type, if it begins as an image of one of the formats does."""
    return f"image/{found.lastgroup}" if (found := _SIGNATURE.match(data)) else ""


def is_image(data: bytes) -> bool:
    return bool(image_type(data))


def show_image(path: str, data: bytes) -> Result:
    """It is always encoded anew, since a provider refuses a whole request for one bad image."""
    too_large = ToolError(f"{path} has over {MAX_PIXELS:,} pixels. Make a smaller copy.")
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as original:
            width, height = original.size
            if width * height > MAX_PIXELS:
                raise too_large
            image = ImageOps.exif_transpose(original).convert("RGBA")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError) as error:
        raise ToolError(f"{path} is a damaged image. Make it again, if you can.") from error
    size = image.size
    picture = _fitted(image, is_photo=original.format in ("JPEG", "MPO"))
    scaled = f", shown at {image.width}x{image.height}" if image.size != size else ""
    return Result(f"[{path} is an image of {size[0]}x{size[1]} pixels{scaled}.]", picture=picture)


def _fitted(image: Image.Image, *, is_photo: bool) -> Picture:
    """Shrinks ``image`` until it fits. PNG comes first, because it keeps small print sharp."""
    edge = LONGEST_EDGE
    while True:
        image.thumbnail((edge, edge))
        # Grey shows through what is transparent, so that black and white drawings both stand out.
        flat = Image.new("RGB", image.size, "#ccc")
        flat.paste(image, mask=image)
        for kind in ("jpeg",) if is_photo else ("png", "jpeg"):
            flat.save(file := BytesIO(), kind, quality=85)
            if file.tell() <= SENT_BYTES:
                return Picture(file.getvalue(), f"image/{kind}")
        edge = max(image.size) * 3 // 4
