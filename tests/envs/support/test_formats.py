import pytest

import kostky
from kostky.envs.support.formats import Format

THIRD = Format("note", upgrades=(lambda old: {"words": old["text"].split()}, lambda old: old | {"author": None}))


@pytest.mark.parametrize("stored", [{"format": 1, "text": "a b"}, {"format": 2, "words": ["a", "b"]}])
def test_a_file_goes_through_every_later_upgrade(stored):
    assert THIRD.upgraded(stored, "It") == {"format": 3, "words": ["a", "b"], "author": None}


@pytest.mark.parametrize("version", [0, 4, None, True, "1", [1]])
def test_any_other_version_is_refused(version):
    with pytest.raises(kostky.Refusal, match="reads format 1 or 2 or 3"):
        THIRD.upgraded({"format": version}, "It")
