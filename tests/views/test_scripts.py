import re

from tomdemo.views.viewer import SCRIPT_PATHS, STATIC_DIRECTORY

UI_STATIC_DIRECTORY = STATIC_DIRECTORY.parents[1] / "ui" / "static"


def test_script_paths_include_every_script():
    assert set(STATIC_DIRECTORY.glob("*.js")) <= set(SCRIPT_PATHS)


def test_namespace_members_are_defined_and_used():
    """The linter treats `tomdemo` as an opaque global, so it cannot check its members."""
    paths = [*STATIC_DIRECTORY.glob("*.js"), *UI_STATIC_DIRECTORY.glob("*.js")]
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    defined = set(re.findall(r"\btomdemo\.(\w+) =", source))
    used = set(re.findall(r"\btomdemo\.(\w+)\b(?! =)", source))
    used.update(*(re.findall(r"\w+", names) for names in re.findall(r"const \{([^}]*)\} =\s+tomdemo;", source)))
    assert defined == used | {"renderStandalonePage", "onControlsSet"}  # Scripts in Python strings call these.
