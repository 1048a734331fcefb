"""Reads a YAML file as people save and type it, into plain values.

Scalars follow YAML 1.2 and not PyYAML's 1.1, in which 3e-4 is text, 010 is eight and `no` is false.
"""

import codecs
import re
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
_UNTAGGED = "untagged"


def read_yaml(path: Path, what: str) -> dict[str, Any]:
    """Return the mapping that a file holds. `what` names the kind of file in refusals."""
    content = read_file(path, what, MAX_BYTES)
    try:
        root = yaml.compose(_decoded(content), _Loader)
        if root is None:
            raise Refusal("It is empty.")
        if not isinstance(root, yaml.MappingNode):
            raise Refusal("It must consist of lines like `key: value`.")
        return _Builder().mapping(root, 0)
    except (Refusal, yaml.YAMLError, RecursionError) as error:
        raise Refusal(f"Cannot read the {what} {path}. {_explained(error)}") from error


def scalar(text: str) -> Any:
    """Return the number, truth value or null that unquoted text stands for, or else the text."""
    number = text.replace("−", "-")
    if _INTEGER.fullmatch(number):
        return int(number)
    return float(number) if _FLOAT.fullmatch(number) else _WORDS.get(text.lower(), text)


class _Loader(yaml.BaseLoader):
    def resolve(self, *_: object) -> str:
        return _UNTAGGED


class _Builder:
    def __init__(self) -> None:
        self._values = 0

    def value(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or depth > MAX_DEPTH:
            raise Refusal(f"It passes the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels, aliases included.")
        if node.tag != _UNTAGGED:
            raise Refusal(f"Line {_line(node)} has the tag {quote(node.tag)}, and tags are not supported.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else scalar(node.value)
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, depth)
        return [self.value(item, depth + 1) for item in node.value]

    def mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise Refusal(f"The key on line {_line(key)} must be a word.")
            if key.value in mapping:
                raise Refusal(f"Line {_line(key)} gives the key {quote(key.value)} a second time.")
            mapping[key.value] = self.value(value, depth + 1)
        return mapping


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
