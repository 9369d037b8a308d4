import json
import re


def test_the_demo_names_a_triple_and_its_files_repeat_that(cli, tmp_path):
    result = cli("demo", "--out", tmp_path / "new" / "folder")
    assert result.status == 0
    assert re.search(r"F1  since 2026-.* array_power [\d.]+ W, expected [\d.]+ W", result.out)

    written = json.loads((tmp_path / "new" / "folder" / "demo-diagnosis.json").read_text())
    assert written["runs"][0]["faults"] == ["F1", "F2", "F4"]
    page = (tmp_path / "new" / "folder" / "demo-report.html").read_text(encoding="utf-8")
    assert "<h1>3 faults: F1, F2, F4</h1>" in page
    (command,) = re.findall(r"\$ cofault (diagnose .*)", result.out)
    assert cli(*command.split(), "--json").json() == written
    assert (tmp_path / "new" / "folder" / "demo-report.html").read_text(encoding="utf-8") == page


def test_a_file_in_place_of_the_folder(cli, tmp_path):
    (tmp_path / "taken").touch()
    assert cli("demo", "--out", tmp_path / "taken").refused("cannot write")
