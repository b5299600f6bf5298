from tomdemo.records.statements import EDITABLE_VERBS, Verb
from tomdemo.views.verb_catalog import build_verb_catalog


def test_menus_list_each_editable_verb_once(monkeypatch):
    monkeypatch.setitem(EDITABLE_VERBS["story"], "sneeze", Verb("P", "{P} sneezed", "a verb that has no group"))
    menus = build_verb_catalog()["menus"]
    assert "sneeze" in menus["story"]["Other events"]
    for role, verbs in EDITABLE_VERBS.items():
        assert sorted(name for names in menus[role].values() for name in names) == sorted(verbs)
