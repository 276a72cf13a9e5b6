from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob.errors import InvalidInput, Refused
from bob.language.file_intents import FileRequest, file_request
from bob.memory import paths


@pytest.mark.parametrize(
    ("folder", "name", "path"),
    [
        ("/contracts//2027/", "Acme.pdf", "contracts/2027/Acme.pdf"),
        ("a\\b", "../../etc/x.txt", "a/b/_.._etc_x.txt"),
        ("C:", "nul.txt", "C_/_nul.txt"),
        ("", "Cafe\u0301\n\u202etxt.md", "Café _txt.md"),
    ],
)
def test_a_name_stays_in_its_folder(folder, name, path):
    assert paths.join_path(folder, name) == path


@pytest.mark.parametrize("path", ["../a.txt", "a/../../b.txt", "a\\..\\b.txt", "a/.. /b.txt", "a/", "a.md/b.md"])
def test_a_path_that_climbs_or_names_no_file_is_refused(path):
    with pytest.raises(InvalidInput):
        paths.checked_path(path)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["/", "\\", ".", "..", " ", "a", "C:", "\0", "con", "\n", ".txt"]), max_size=10))
def test_no_accepted_path_leaves_its_root_on_any_system(parts):
    try:
        path = paths.checked_path("".join(parts))
    except (InvalidInput, Refused):
        return
    assert paths.checked_path(path) == path
    for system in (PurePosixPath, PureWindowsPath):
        assert not system(path).anchor
        assert list(system(path).parts) == path.split("/")
        assert ".." not in system(path).parts


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("remember this file", FileRequest()),
        ("Save this", FileRequest()),
        ("save", FileRequest()),
        ("hey Bob, could you please save these files for later?", FileRequest()),
        ("remember this: our 2027 price list", FileRequest()),
        ("save this PDF just for me please", FileRequest("private")),
        ("save this, just for me", FileRequest("private")),
        ("for this channel: save this", FileRequest("channel")),
        ("remember this file for everyone", FileRequest("workspace")),
        ("save this. It explains holidays for everyone in Spain", FileRequest()),
        ("save this in the folder contracts/2027.", FileRequest(folder="contracts/2027")),
        ("save this to the “Café plans” folder for this channel", FileRequest("channel", "Café plans")),
        ("save this and summarise it", FileRequest(asks_more=True)),
        ("save this file. When does it expire?", FileRequest(asks_more=True)),
        ("speichere diese Datei nur für mich", FileRequest("private")),
        ("guarda este archivo", FileRequest()),
        ("don't save this", None),
        ("don't remember this file", None),
        ("save this as a skill", None),
        ("keep it short: what does this say?", None),
        ("how much would we save?", None),
        ("do you remember this file?", None),
        ("remember that we bill net 45", None),
        ("remember: we bill net 45", None),
        ("summarise this", None),
    ],
)
def test_asking_to_keep_a_file_is_told_from_other_requests(typed, wanted):
    assert file_request(typed) == wanted
