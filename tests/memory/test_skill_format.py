import pytest

from bob.errors import HoldsSecret, Refused
from bob.memory import skill_format, skills
from bob.memory.skill_format import InvalidSkill, Limits, parse
from tests.support.skills import skill_text


def with_front(front):
    return f"---\n{front}\n---\nSteps."


@pytest.mark.parametrize("name", ["a", "404", "no", "send-quote-2", "a" * 64])
def test_a_name_is_taken_as_written(name):
    assert parse(with_front(f"name: {name}\ndescription: Does it.")).name == name


@pytest.mark.parametrize("name", ["", "Send", "send_quote", "-a", "a-", "a--b", "a" * 65, "../a", "é", "[a]"])
def test_a_name_outside_the_format_is_refused(name):
    with pytest.raises(InvalidSkill, match="name"):
        parse(with_front(f"name: {name}\ndescription: Does it."))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Just steps.", "no front matter"),
        ("---\nname: a\ndescription: b\n", "no front matter"),
        (with_front("name: a\ndescription: " + "b" * 30_000), "20,000 characters"),
        (with_front("name: a"), "description is missing"),
        (with_front("- a"), "no keys"),
        (with_front("name: a\ndescription: 'b"), "not valid YAML"),
        (with_front("name: a\ndescription: b\nx: " + "[" * 900), "100 brackets"),
        (skill_text(tool="search_memory"), "don't know bob-tool"),
        (skill_text(reads="everything"), "bob-reads has a value"),
        (skill_text(effort="hard"), "bob-effort has a value"),
    ],
)
def test_a_broken_skill_is_refused_with_the_reason(text, reason):
    with pytest.raises(InvalidSkill, match=reason):
        parse(text)


@pytest.mark.parametrize(
    ("front", "description", "warning"),
    [
        ("description: >\n  Does\n  it.", "Does it.", None),
        ("description: |-\n  Does\n  it.", "Does it.", None),
        ("description: " + "b" * 1500, "b" * 1500, "over 1,024"),
        ("description: Does it.\nversion: 2", "Does it.", "not in the format: version"),
        ("description: Use when: asked.", "Use when: asked.", "needs quotes"),
    ],
)
def test_a_skill_that_bends_the_format_is_taken(front, description, warning):
    skill = parse("\ufeff" + with_front(f"name: a\n{front}").replace("\n", "\r\n"))
    assert skill.description == description
    assert [warning in one for one in skill.warnings] == ([True] if warning else [])


def test_bobs_own_fields_are_read_from_the_metadata():
    skill = parse(skill_text(model="big", effort="high", tools="a, b", reads="notes", proposes="none", auto="false"))
    assert (skill.model, skill.effort, skill.loads_itself, skill.warnings) == ("big", "high", False, ())
    assert skill.limits == Limits(frozenset("ab"), frozenset(["notes"]), frozenset())


def test_a_new_text_keeps_the_limits_of_the_earlier_one():
    updated = parse(skill_format.compose("send-quote", "New: better", "Steps.", skill_text(tools="search_memory")))
    assert (updated.description, updated.limits.tools) == ("New: better", {"search_memory"})


@pytest.mark.parametrize("path", ["../x", "/etc/x", "a/../../x", "a\\b", "C:x", "", "a//b", "a\nb", "skill.md"])
def test_no_path_leaves_the_folder(path):
    with pytest.raises(InvalidSkill):
        skills.Folder.of(skill_text(), {path: b"x"})


def test_a_secret_in_a_reference_file_is_refused():
    with pytest.raises(HoldsSecret, match=r"access\.md"):
        skills.Folder.of(skill_text(), {"access.md": b"The wifi password is hunter2!x"})


def test_a_folder_past_its_limits_is_refused():
    with pytest.raises(Refused, match="500 files"):
        skills.Folder.of(skill_text(), {str(number): b"" for number in range(501)})


def test_the_built_in_skills_keep_to_the_format():
    assert {"summarise-thread", "write-handover"} <= skills.built_in().keys()
    assert [known.skill.warnings for known in skills.built_in().values() if known.skill.warnings] == []
