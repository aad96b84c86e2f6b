import os

import pytest

from runs.workspace.files import OutsideWorktree, open_file, resolve


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "work"
    (root / "src").mkdir(parents=True)
    (tmp_path / "work-other").mkdir()
    links = {"out": tmp_path, "dangling": "../new", "in": "src", "git": ".git", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    return root


@pytest.mark.parametrize("path", ["src/a.py", "./src/../src/a.py", "in/a.py", "{root}/src/a.py"])
def test_a_path_inside_resolves_however_it_is_spelled(root, path):
    assert resolve(root, path.format(root=root)) == root / "src/a.py"


@pytest.mark.parametrize(
    "path",
    ["..", "../work-other/a", "{root}/../a", "/", "out/a", "dangling", "absent/../out/a", "loop",
     "loop/../out/a", ".git", ".GIT/config", "src/.Git/config", "git", "pipe", "a\0b", "x" * 5000],
)  # fmt: skip
def test_any_other_path_is_refused(root, path):
    with pytest.raises(OutsideWorktree):
        resolve(root, path.format(root=root))
    with pytest.raises(OutsideWorktree):
        open_file(root, path.format(root=root), "wb")


def test_writing_makes_directories_and_reading_does_not(root):
    with open_file(root, "in/new/a.txt", "wb") as file:
        file.write(b"text")
    with open_file(root, "src/new/a.txt") as file:
        assert file.read() == b"text"
    with pytest.raises(FileNotFoundError):
        open_file(root, "absent/a.txt")
    assert not (root / "absent").exists()
