"""The rules in `prepared.json` are those of the YAML files."""

from exporter.classify import prepared, quotations, rulebook


def read_anew():
    found = quotations.built_in_quotations.__wrapped__().listed
    return rulebook.built_in_rules.__wrapped__(), rulebook.story_rules.__wrapped__(), found


def test_the_prepared_file_is_current():
    assert prepared.FILE.read_text() == rulebook.prepared_json(), "run `make rules`"


def test_it_gives_what_the_yaml_gives(monkeypatch, tmp_path):
    from_json = read_anew()
    (tmp_path / "empty.json").write_text("{}")
    monkeypatch.setattr(prepared, "FILE", tmp_path / "empty.json")
    assert read_anew() == from_json


def test_a_changed_file_is_read_itself(tmp_path):
    changed = tmp_path / quotations.FILE.name
    changed.write_text(quotations.FILE.read_text().replace("About to spawn ", "About to start "))
    listed = prepared.read([changed], quotations.Quotation, quotations.read_quotation)
    assert any(b"About to start " in each.literals for each in listed)
