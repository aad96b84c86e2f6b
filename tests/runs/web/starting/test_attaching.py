"""Uploading files, starting with them, and who may read them."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from runs.actions import cancel_run, retry_run, start_run
from runs.models import Attachment, Run
from runs.ops.retention import sweep
from tests.support.attachments import attached, noise, png
from tests.support.runs import work

pytestmark = pytest.mark.whole_runs

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


@pytest.fixture
def upload(api, project, contributor):
    def post(name, content, user=contributor):
        file = SimpleUploadedFile(name, content, "text/html")
        return api(user).post(
            f"/api/projects/{project.pk}/attachments", {"file": file}, "multipart"
        )

    return post


@pytest.mark.postgresql
@pytest.mark.parametrize(("route", "key"), [("runs", "task"), ("orchestrations", "goal")])
def test_a_file_is_its_uploaders_alone_until_it_goes_with_a_run(
    start, upload, api, project, owner, contributor, viewer, outsider, route, key
):
    image, here = noise(900), f"/api/projects/{project.pk}"
    assert len(image) > 2 * 1024 * 1024
    file = upload("shot.png", image).json()
    address, body = f"{here}/attachments/{file['id']}", {key: "Fix", "attachments": [file["id"]]}
    assert api(owner).get(address).status_code == 404
    assert api(owner).post(f"{here}/{route}", body).json()["error"] == "unknown_attachment"

    assert api(contributor).post(f"{here}/{route}", body).status_code == 201

    listing = f"/api/runs/{Run.objects.get().pk}/attachments"
    assert api(viewer).get(listing).json() == {"attachments": [file]}
    assert api(viewer).get(address).content == image
    assert [api(outsider).get(each).status_code for each in (address, listing)] == [404, 404]
    assert [upload("a.txt", b"A", user).status_code for user in (viewer, outsider)] == [403, 404]


@pytest.mark.parametrize(
    ("name", "content", "media_type"),
    [
        ("drawing.svg", SVG, "text/plain; charset=utf-8"),
        ("page.png", b"<!doctype html><script>alert(1)</script>", "text/plain; charset=utf-8"),
        ("page.html", png() + b"<script>alert(1)</script>", "image/png"),
    ],
)
def test_no_file_is_served_as_a_page(upload, client, contributor, name, content, media_type):
    upload(name, content)
    client.force_login(contributor)

    answer = client.get(Attachment.objects.get().get_absolute_url())

    assert (answer["Content-Type"], answer["X-Content-Type-Options"]) == (media_type, "nosniff")
    assert answer["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (b"", 422, "is empty"),
        (b"PK\3\4\0\0", 422, "Agents cannot read"),
        (b"%PDF-1.4\n", 422, "Agents cannot read"),
        (png()[:50], 422, "damaged image"),
        (b"a" * (2 * 2**20 + 1), 413, "text of 2 MiB"),
        (png() + bytes(10 * 2**20), 413, "images of 10 MiB"),
        (bytes(11 * 2**20), 413, "limit of 10 MiB"),
    ],
    ids=range(7),
)
def test_a_file_that_is_of_no_use_is_refused(upload, content, status, words):
    answer = upload("file.bin", content)

    assert (answer.status_code, words in answer.json()["message"]) == (status, True)
    assert not Attachment.objects.exists()


def test_a_name_is_only_a_name(owner, project):
    attached(owner, project, {'../..\\a"\r\n<b>\u202e.txt': b"A"})

    assert Attachment.objects.get().name == "a b .txt"


def test_the_numbers_of_files_are_bounded(start, api, owner, project):
    attached(owner, project, {f"{number}.txt": b"A" for number in range(32)})
    ids = list(Attachment.objects.values_list("pk", flat=True))

    answer = api(owner).post(
        f"/api/projects/{project.pk}/runs", {"task": "A", "attachments": ids[:11]}
    )

    assert (len(ids), Attachment.objects.first().name) == (30, "2.txt")
    assert answer.json()["error"] == "too_many_attachments"


def test_a_refused_form_keeps_its_files(start, client, owner, project):
    [file] = attached(owner, project, {"shot.png": png()}).attachments
    client.force_login(owner)
    address, sent = f"/projects/{project.pk}/runs/new/", {"task": "Fix", "attachments": [file]}

    for fault in ({"task": ""}, {"branch": "gone"}, {"attachments": [file, uuid4()]}):
        assert f'name="attachments" value="{file}"' in client.post(address, sent | fault).text
    assert "valid UUID" in client.post(address, sent | {"attachments": ["x"]}).text

    assert client.post(address, sent).status_code == 302
    assert Run.objects.get().attachments.get().pk == file


@pytest.mark.postgresql
def test_retention_clears_a_file_once_all_of_its_runs_are_old(start, model, client, owner, project):
    first = start_run(owner, project, "Fix", given=attached(owner, project, {"a.txt": b"Words"}))
    attached(owner, project, {"unsent.txt": b"B"})
    cancel_run(owner, first)
    second, long_ago = retry_run(owner, work(first)), timezone.now() - timedelta(days=400)
    Run.objects.filter(pk=first.pk).update(ended_at=long_ago)
    sweep()
    assert Attachment.objects.kept().count() == 2

    cancel_run(owner, second)
    Run.objects.filter(pk=work(second).pk).update(ended_at=long_ago)
    Attachment.objects.update(created_at=long_ago)
    sweep()

    file = Attachment.objects.get()
    assert (file.name, bytes(file.content), file.for_models) == ("a.txt", b"", "")
    client.force_login(owner)
    assert client.get(file.get_absolute_url()).status_code == 404
    work(retry_run(owner, first))
    assert "It has been cleared away" in model.requests[0].text
