"""Sphinx's settings for `make site`.

The site is built from the repository's root, so that the pages' links work in both. The pages hold no Sphinx markup:
the menu, the API reference and the commands' options are added here, as each page is read.
"""

import inspect
import pkgutil
from dataclasses import is_dataclass

import typer

import kostky
from kostky.cli.main import make_app

project, release, html_title = "kostky", kostky.__version__, "kostky"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
html_theme, html_show_copyright, html_copy_source = "furo", False, False
html_static_path, html_css_files = ["site.css"], ["site.css"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the tests run the notebook
default_role = "literal"
autodoc_typehints, autodoc_member_order, autodoc_inherit_docstrings = "none", "bysource", False
napoleon_use_ivar, napoleon_attr_annotations, toc_object_entries_show_parents = True, False, "hide"

MENU = {
    "Tutorials": "tutorials/sb3 tutorials/own-algorithm tutorials/self-play",
    "Guide": "glossary environments games/README training sweeps evaluation benchmark comparing opponents "
    "three-and-more networks search integrations playing your-own-game",
    "Studies": "ground-truth mistakes language-models jax",
    "Reference": "api commands solvers performance formats limits ../CHANGELOG",
    "Contributing": "architecture contributing adding-a-solver",
}
# The reference has every name of `kostky.__all__`, under the first of these that has its module.
SECTIONS = {
    "Environments": ("_environments", "envs.adapters", "envs.engine"),
    "Games and states": ("envs.game", "envs.catalog", "envs.state", "agents.states", "envs.support"),
    "Training": ("training",),
    "Evaluation": ("evaluation",),
    "Solutions": ("agents.solving",),
    "Agents": ("agents",),
    "Your own game": ("",),
}
CONSTANTS = {
    "HANDS": "Every way that up to six dice can land, as tuples of ascending faces. A hand is an index into this.",
    "HIDDEN": "The face of a die that the viewer may not see.",
    "ONLOOKER": "A viewer who holds no seat, and sees nothing secret.",
}
# Users get these from public functions, and never import them.
RETURNED = [
    "envs.adapters.batch.Batch",
    "envs.adapters.batch.Step",
    "agents.states.Successors",
    "training.history.Measurement",
    "training.own_algorithm.Job",
    "evaluation.statistics.intervals.Estimate",
    "evaluation.results.records.Gap",
    "evaluation.results.records.Regret",
    "evaluation.results.records.Mistake",
]
# Members without a docstring are left out too.
INTERNAL = {"choose", "propose", "exact_probabilities", "with_greedy", "tabulated_policy", "weights"}  # of agents
INTERNAL |= {"records", "record", "take_agent", "keeps_agent"}  # of states and runs
INTERNAL |= {"model_config", "tables", "seatings_table", "as_text", "in_words"}  # of results


def toctree(pages, *options):
    return "\n".join(["\n```{toctree}", ":hidden:", ":glob:", *options, *pages, "```\n"])


def menu():
    return "".join(
        toctree([f"docs/{page}" for page in pages.split()], f":caption: {caption}") for caption, pages in MENU.items()
    )


def listed():
    """Return all that the reference lists, by its dotted name."""
    names = [*sorted(kostky.__all__, key=lambda name: (name[0].isupper(), name)), *RETURNED]
    return {f"kostky.{name}": pkgutil.resolve_name(f"kostky.{name}") for name in names}


def section_of(value):
    module = value.__module__.removeprefix("kostky.") if callable(value) else ""
    return next(title for title, starts in SECTIONS.items() if module.startswith(starts))


def reference():
    entries = {title: [] for title in SECTIONS}
    for name, value in listed().items():
        if not callable(value):
            entry = f".. py:data:: {name}\n\n   {CONSTANTS[name.removeprefix('kostky.')]}"
        elif inspect.isclass(value):
            entry = f".. autoclass:: {name}\n   :members:"
        else:
            entry = f".. autofunction:: {name}"
        entries[section_of(value)].append(f"```{{eval-rst}}\n{entry}\n```\n")
    return "".join(f"\n## {title}\n\n{''.join(texts)}" for title, texts in entries.items())


def commands():
    group = typer.main.get_command(make_app())
    named = {"kostky": group} | {f"kostky {name}": command for name, command in group.commands.items()}
    return "".join(
        f"\n## {name}\n\n```text\n{command.get_help(typer.Context(command, info_name=name, terminal_width=88))}\n```\n"
        for name, command in named.items()
    )


ADDITIONS = {
    "README": menu,
    "docs/api": reference,
    "docs/commands": commands,
    "docs/games/README": lambda: toctree("*"),
}


def complete(app, page, source):
    if page in ADDITIONS:
        source[0] += ADDITIONS[page]()


def constructor(app, what, name, value, options, signature, returned):
    """Show a class's arguments only if users call it."""
    if what != "class" or not signature:
        return None
    if "Args:" in value.__doc__:
        _, *parameters = inspect.signature(value.__init__).parameters.values()
        return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters])), None
    return (signature if is_dataclass(value) and section_of(value) == "Your own game" else ""), None


def skip_internal(app, what, name, value, skip, options):
    """A named tuple's fields are skipped too, since its own docstring describes them."""
    return skip or name in INTERNAL or (value.__doc__ or "").startswith("Alias for field")


def setup(app):
    app.connect("autodoc-process-signature", constructor)
    app.connect("autodoc-skip-member", skip_internal)
    app.connect("source-read", complete)
