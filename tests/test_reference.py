"""The API reference gives every argument, what is returned and what is refused."""

import inspect
import re
import runpy
from functools import cached_property
from pathlib import Path

import pytest
from pydantic import BaseModel

DOCS = Path(__file__).parents[1] / "docs"
SITE = runpy.run_path(DOCS / "conf.py")
CLASSES = {name: value for name, value in SITE["listed"]().items() if inspect.isclass(value)}


def members(owner):
    return {name: value for name, value in vars(owner).items() if name[0] != "_" and name not in SITE["INTERNAL"]}


def functions():
    yield from (value for value in SITE["listed"]().values() if inspect.isfunction(value))
    for owner in CLASSES.values():
        yield from (value for value in members(owner).values() if inspect.isfunction(value) and value.__doc__)


def described(function):
    section = inspect.getdoc(function).partition("Args:\n")[2].partition("\n\n")[0]
    return re.findall(r"^    \**(\w+):", section, re.MULTILINE)


def is_misread(text):
    """Napoleon takes all before a colon in the first line for a type."""
    return ":" in re.sub(r"`.*?`", "", text.partition("\n")[0])


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name != "self"]


@pytest.mark.parametrize("function", [*functions()], ids=lambda function: function.__qualname__)
def test_a_function_is_described_in_full(function):
    text = inspect.getdoc(function)
    assert described(function) == parameters(function)
    if function.__annotations__["return"] is not None:
        assert "Returns:" in text or text.startswith("Return ")
    assert not is_misread(text.partition("Returns:\n")[2])
    if re.search(r"^ +raise ", inspect.getsource(function), re.MULTILINE):
        assert "Raises:" in text


@pytest.mark.parametrize("owner", CLASSES.values(), ids=CLASSES)
def test_a_class_is_described_in_full(owner):
    text = inspect.getdoc(owner)
    if "Args:" in text:
        assert described(owner) == parameters(owner.__init__)
    is_model = issubclass(owner, BaseModel)
    fields = owner.model_fields if is_model else getattr(owner, "__dataclass_fields__", getattr(owner, "_fields", ()))
    wanted = {name for name in fields if name[0] != "_"} - {"format", "format_version"}
    assert not wanted - set(re.findall(r"^    (\w+):", text, re.MULTILINE)) - set(re.findall(r"`(\w+)`", text))
    for name, value in members(owner).items():
        if isinstance(value, property | cached_property):
            is_in_the_manual = any(f"`{name}`" in page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
            assert not is_misread(value.__doc__) if value.__doc__ else not is_in_the_manual, name
