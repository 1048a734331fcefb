"""Reads a YAML file as people save and type it, into plain values.

Scalars follow YAML 1.2 and not PyYAML's 1.1, in which 3e-4 is text, 010 is eight and `no` is false.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ..envs.support.errors import Refusal, printable, quote
from ..envs.support.files import read_file

MAX_BYTES = 2**16
MAX_VALUES = 20_000  # an alias counts each time that it is used
MAX_DEPTH = 20

_DIGITS = r"[0-9]{1,30}(_[0-9]{1,30}){0,10}"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_FLOAT = re.compile(rf"[-+]?({_DIGITS}(\.({_DIGITS})?)?|\.{_DIGITS})([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_PLAIN, _STANDARD = "plain", "tag:yaml.org,2002:"
_TAGS = ("float", "int", "bool", "str", "null", "seq", "map")


def read_yaml(path: Path, what: str) -> dict[str, Any]:
    """Return the mapping that a file holds. `what` names the kind of file in refusals."""
    content = read_file(path, what, MAX_BYTES)
    try:
        values = yaml.load(_decoded(content), _Loader)
        if values is None:
            raise Refusal("It is empty.")
        if not isinstance(values, dict):
            raise Refusal("It must consist of lines like `key: value`.")
        return values
    except (Refusal, yaml.YAMLError, RecursionError) as error:
        raise Refusal(f"Cannot read the {what} {path}. {_explained(error)}") from error


def scalar(text: str) -> Any:
    """Return the number, truth value or null that unquoted text stands for, or else the text."""
    number = text.replace("−", "-")
    if _INTEGER.fullmatch(number):
        return int(number)
    return float(number) if _FLOAT.fullmatch(number) else _WORDS.get(text.lower(), text)


class _Loader(yaml.SafeLoader):
    """PyYAML resolves aliases, merge keys and standard tags, once the document is known to be of a sane size."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        is_plain = kind is yaml.ScalarNode and implicit[0] and value != "<<"
        return _PLAIN if is_plain else super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]

    def construct_document(self, node: yaml.Node) -> Any:
        for count, depth in enumerate(_checked_nodes(node, 0)):
            if count >= MAX_VALUES or depth > MAX_DEPTH:
                raise Refusal(f"It passes the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels, aliases included.")
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag == _PLAIN:
            return scalar(node.value)
        if node.tag.removeprefix(_STANDARD) not in _TAGS:
            tags = ", ".join(f"!!{tag}" for tag in _TAGS)
            raise Refusal(
                f"Line {_line(node)} has the tag {quote(node.tag)}. Apart from {tags}, tags are not supported."
            )
        try:
            if node.tag == f"{_STANDARD}int" and isinstance(number := scalar(node.value), int):
                return number  # PyYAML would read 010 as eight
            return super().construct_object(node, deep)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            if isinstance(error, Refusal):
                raise
            tag = node.tag.removeprefix(_STANDARD)
            raise Refusal(f"The value on line {_line(node)} does not fit its tag !!{tag}.") from None


def _checked_nodes(node: yaml.Node, depth: int) -> Iterator[int]:
    """Yield the depth of each value. Keys must be words, given once, and are kept as text."""
    yield depth
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _checked_nodes(item, depth + 1)
    elif isinstance(node, yaml.MappingNode):
        keys = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise Refusal(f"The key on line {_line(key)} must be a word.")
            if key.value in keys:
                raise Refusal(f"Line {_line(key)} gives the key {quote(key.value)} a second time.")
            keys.add(key.value)
            key.tag = f"{_STANDARD}str" if key.tag == _PLAIN else key.tag
            yield from _checked_nodes(value, depth + 1)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _decoded(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in content[:2]:
        encoding = "utf-16-le" if content[0] else "utf-16-be"
    else:
        encoding = "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        # Czech Windows. A wrong guess garbles only comments, since every key and value is checked.
        text = content.decode("cp1250", "replace")
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _explained(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"It passes the limit of {MAX_DEPTH} levels."
    if isinstance(error, yaml.reader.ReaderError):
        return f"It is not text: character {error.position + 1} is a control character."
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        problem = printable(", ".join(filter(None, (error.context, error.problem)))[:200])
        hint = " Use spaces, not tabs." if "'\\t'" in problem else ""
        return f"Line {error.problem_mark.line + 1} is not valid YAML: {problem}.{hint}"
    return str(error)
