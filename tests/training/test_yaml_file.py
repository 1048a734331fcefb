import pytest

import kostky
from kostky.training.yaml_file import read_yaml


def read(folder, text):
    (folder / "a.yaml").write_text(text)
    return read_yaml(folder / "a.yaml", "file")


def test_merge_keys_share_settings_and_yield_to_those_beside_them(tmp_path):
    text = "a: &a {x: 1, y: 2}\nb: &b {<<: *a, y: 3, z: 4}\nc:\n  x: 5\n  <<: [*b, *a]\n"
    assert read(tmp_path, text) == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3, "z": 4}, "c": {"x": 5, "y": 3, "z": 4}}


def test_standard_tags_mean_what_they_say(tmp_path):
    text = "1: !!seq [!!float 1e6, !!float 3, !!int '010', !!str 5, !!bool true, !!null '', !!map {no: no}]"
    assert repr(read(tmp_path, text)) == repr({"1": [1e6, 3.0, 10, "5", True, None, {"no": "no"}]})


MERGE_BOMB = "k0: &a0 {x: 1}\n" + "".join(f"k{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}, *a{n}]}}\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: !!float lots", "line 1 does not fit its tag !!float"),
        ("a: !!bool 7", "does not fit"),
        ("a: !!int [1]", "does not fit"),
        ("a: !!binary aGk=", "not supported"),
        ("a: {<<: 3}", "Line 1 .* mapping"),
        ("a: {<<: *b}", "undefined alias"),
        (MERGE_BOMB, "limit"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_tag_or_merge_is_refused(tmp_path, text, cause):
    with pytest.raises(kostky.Refusal, match=cause):
        read(tmp_path, text)
