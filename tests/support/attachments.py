import random
from io import BytesIO

from PIL import Image

from runs.actions.attaching import upload_attachment
from runs.actions.starting import Given


def png(colour="red", size=(40, 30)):
    Image.new("RGB", size, colour).save(file := BytesIO(), "png")
    return file.getvalue()


def attached(user, project, files):
    """What a person gives who has uploaded these contents, by name."""
    uploads = [upload_attachment(user, project, n, BytesIO(data)) for n, data in files.items()]
    return Given(attachments=[each.pk for each in uploads])


def noise(edge=500):
    """An image that does not compress."""
    pixels = random.Random(0).randbytes(3 * edge * edge)
    Image.frombytes("RGB", (edge, edge), pixels).save(file := BytesIO(), "png")
    return file.getvalue()
