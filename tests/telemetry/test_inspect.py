import polars as pl
from telemetry.exports import as_csv, clean

TEXT = "Time,seq,bus (V),mode\n" + "".join(
    f"2026-03-14T12:00:{second:02}Z,{n},{bus},{mode}\n"
    for n, (second, bus, mode) in enumerate(
        [
            (0, 28, "ON"),
            (1, -1, "ON"),
            (2, 27.5, "SAFE"),
            (3, 29, "ON"),
            (4, "", "ON"),
            (50, 28, ""),
        ]
    )
)


def test_json(cli, write):
    path = write(TEXT)
    (run,) = cli("inspect", path, "--json", "--missing", "-1").json()["runs"]
    assert (run["source"], run["run"], run["rows"]) == (str(path), "pass", 6)
    assert (run["start"], run["end"]) == ("2026-03-14T12:00:00+00:00", "2026-03-14T12:00:50+00:00")
    assert (run["time"], run["step"], run["gaps"], run["longest_gap"]) == ("Time", 1, 1, 46)
    assert [[c[k] for k in ("name", "kind", "missing", "min", "max")] for c in run["channels"]] == [
        ["bus (V)", "continuous", 2, 27.5, 29],
        ["mode", "discrete", 1, None, None],
    ]
    assert run["ignored"] == [{"name": "seq", "reason": "a counter"}]


def test_text(cli, write):
    lines = [
        line.split() for line in cli("inspect", write(TEXT), "--ignore", "mo*").out.splitlines()
    ]
    assert ["bus", "(V)", "V", "1", "-1", "to", "29"] in lines
    assert ["mode", "left", "out", "on", "request"] in lines


def test_names_cannot_steer_the_terminal(cli, write):
    result = cli("inspect", write(as_csv(clean().rename({"mode": "[red]\x1b[2J"}))))
    assert "[red]\\x1b[2J" in result.out and "\x1b" not in result.out


def test_labels_are_counted(cli, write):
    path = write(as_csv(clean().with_columns(time=pl.int_range(60))))
    log = write("fault,start\njam,50\n", "events.csv")
    (run,) = cli("inspect", "--fault", f"leak={path}", "--labels", log, "--json").json()["runs"]
    assert run["faults"] == {"jam": 10, "leak": 60}


def test_bad_input_is_one_line(cli, write):
    assert cli("inspect", "absent.csv").refused("absent.csv: no such file")
    assert cli("inspect").refused("at least one")
    assert cli("inspect", "--fault", "leak").refused("NAME=FILE")
    assert cli("inspect", write(TEXT), "--run", "orbit").refused("no column 'orbit'")
