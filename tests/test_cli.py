"""The gridframe command: formats, errors, output files, signals and the progress bar."""

import csv
import io
import json
import math
import os
import pty
import random
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from support import cli_command, cli_environment, run_cli

LOCAL_ENGINES = ["embedded", "processes"]
AWKWARD = [
    "plain",
    "",
    None,
    "a,b",
    'say "hi"',
    "two\nlines",
    "cr\r",
    " padded ",
    "=1+1",
    "NULL",
    "語\\\t\x01😀",
]


@pytest.fixture
def select_all(tmp_path):
    """Writes columns to a Parquet file, and gives the query that reads them."""

    def write(**columns):
        pq.write_table(pa.table(columns), tmp_path / "input.parquet")
        return f"SELECT * FROM '{tmp_path}/input.parquet'"

    return write


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    path = tmp_path_factory.mktemp("numbers") / "numbers.parquet"
    pq.write_table(pa.table({"n": range(300_000)}), path, row_group_size=1000)
    return f"'{path}'"


@pytest.fixture(scope="module")
def endless_query(numbers):
    """Pairs of rows by the billion, in little memory."""
    return f"SELECT sum(sqrt(a.n + b.n)) FROM {numbers} a JOIN {numbers} b ON a.n % 2 = b.n % 2"


def start(*arguments, engine="embedded", env=None, **options):
    """Starts the CLI in a process group of its own, as a shell would."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    defaults = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    command = cli_command(*arguments, engine=engine)
    return subprocess.Popen(
        command, env=cli_environment(env), start_new_session=True, **streams | defaults | options
    )


def output_bytes(*arguments):
    return subprocess.run(
        cli_command(*arguments), env=cli_environment(), capture_output=True, check=True
    ).stdout


def assert_fails(result, *parts, status=1):
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr.startswith("gridframe: ")
    assert "\n\n" not in result.stderr
    for part in parts:
        assert part in result.stderr


def test_table_aligns_by_display_width(select_all):
    query = select_all(
        name=["語語", "e\u0301", None, "a\tb\x1b\u202e"], n=[1, -200, None, 3], last=["x", "", "y", "z"]
    )
    assert run_cli("sql", query).stdout.splitlines() == [
        "name               n  last",
        "--------------  ----  ----",
        "語語               1  x",
        "e\u0301               -200",
        "NULL            NULL  y",
        "a\\tb\\x1B\\u202E     3  z",
        "(4 rows)",
    ]


def test_long_results_lose_their_middle(numbers, engine):
    result = run_cli("sql", f"SELECT n FROM {numbers}", "--max-rows", 3, engine=engine)
    assert result.stdout.split("\n")[2:] == [
        "     0",
        "     1",
        "     …",
        "299999",
        "(300000 rows, 3 shown)",
        "",
    ]


def test_max_rows(numbers):
    query = f"SELECT n FROM {numbers} LIMIT 50"
    assert run_cli("sql", query).stdout.endswith("(50 rows, 40 shown)\n")
    assert run_cli("sql", query, "--max-rows=0").stdout.split()[2:-2] == [str(n) for n in range(50)]


def test_a_huge_cell_is_cut_only_in_a_table(select_all):
    query = select_all(text=["é" * 100_000, "a" + "\u0301" * 5000, "b" * 160])
    lines = run_cli("sql", query).stdout.splitlines()
    assert (lines[2], lines[3][-1], lines[4]) == ("é" * 159 + "…", "…", "b" * 160)
    assert "é" * 100_000 in run_cli("sql", query, "--format", "csv").stdout


def test_csv_round_trips(select_all):
    columns = {'odd, "name"': AWKWARD, "n": list(range(len(AWKWARD)))}
    text = output_bytes("sql", select_all(**columns), "--format", "csv")
    assert text.startswith(b'"odd, ""name""",n\nplain,0\n"",1\n,2\n"a,b",3\n')
    nulls = pyarrow.csv.ConvertOptions(
        null_values=[""], strings_can_be_null=True, quoted_strings_can_be_null=False
    )
    assert pyarrow.csv.read_csv(io.BytesIO(text), convert_options=nulls).to_pydict() == columns


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_json_is_always_valid(select_all):
    query = select_all(
        real=[math.nan, math.inf, -math.inf, -1e300],
        flag=[True, False, None, True],
        raw=[b"\xff\0", b"", None, b'"'],
        day=pa.array([0, 1, None, 19782], pa.date32()),
        large=pa.array([2**64 - 1, 0, None, 1], pa.uint64()),
    )
    rows = strict_json(output_bytes("sql", query, "--format", "json"))
    assert [list(row.values()) for row in rows] == [
        ["NaN", True, "\\xFF\\x00", "1970-01-01", 2**64 - 1],
        ["Infinity", False, "", "1970-01-02", 0],
        ["-Infinity", None, None, None, None],
        [-1e300, True, "\\x22", "2024-02-29", 1],
    ]
    rows = strict_json(output_bytes("sql", select_all(**{'a"\n': AWKWARD}), "--format", "json"))
    assert rows == [{'a"\n': value} for value in AWKWARD]


@pytest.mark.parametrize(
    ("form", "expected"), [("csv", "n\n"), ("json", "[]\n"), ("table", "n\n-\n(0 rows)\n")]
)
def test_empty_result(numbers, form, expected):
    assert run_cli("sql", f"SELECT n FROM {numbers} WHERE n < 0", "--format", form).stdout == expected


def test_large_results_keep_their_order_and_values(select_all, engine):
    rng = random.Random(7)
    reals = [
        rng.choice([rng.random() * 10 ** rng.randint(-30, 30), round(rng.random(), 2)])
        for _ in range(150_000)
    ]
    words = [rng.choice(["a", "b,c", "some longer piece of text"]) for _ in reals]
    query = select_all(real=reals, word=words)
    rows = strict_json(run_cli("sql", query, "--format", "json", engine=engine).stdout)
    assert [(row["real"], row["word"]) for row in rows] == list(zip(reals, words, strict=True))
    _, *rows = csv.reader(run_cli("sql", query, "--format", "csv", engine=engine).stdout.splitlines())
    assert [(float(real), word) for real, word in rows] == list(zip(reals, words, strict=True))


def test_floats_are_spelled_as_python_spells_them(select_all):
    rng = random.Random(3)
    edges = [
        math.nextafter(10.0**power, toward)
        for power in range(-6, 18)
        for toward in (0, 10.0**power, math.inf)
    ]
    decimals = [rng.randrange(-(10 ** rng.randint(1, 17)), 10) / 10 ** rng.randint(0, 7) for _ in range(5000)]
    reals = [0.0, -0.0, *edges, *decimals]
    assert run_cli("sql", select_all(f=reals), "--format", "csv").stdout.split() == ["f", *map(repr, reals)]


def test_help_version_and_functions():
    text = run_cli("--help").stdout
    assert all(word in text for word in ["sql QUERY", "run JOB.sql", "--format", "--memory-limit=SIZE"])
    assert run_cli("sql", "--help").stdout == text
    assert run_cli("--version").stdout.startswith("gridframe 0.")
    functions = {line.split()[0]: line for line in run_cli("functions").stdout.splitlines()}
    assert "reduction" in functions["sum"]
    assert "or more" in functions["coalesce"]


def test_explain_reads_no_rows(endless_query):
    assert "join" in run_cli("sql", "--explain", endless_query, timeout=20).stdout.lower()


def test_a_query_may_open_with_a_comment():
    assert run_cli("sql", "-- a=b\nSELECT 1 AS a", "--format=csv").stdout == "a\n1\n"


def test_run_takes_a_file_as_editors_save_it(tmp_path, engine):
    job = tmp_path / "JOB.SQL"
    job.write_bytes("\ufeff-- größe\r\nSELECT 1 + 1\r\n  AS two;\r\n".encode())
    assert run_cli("run", job, "--format", "csv", engine=engine).stdout == "two\n2\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.sql", None, "No such file"),
        ("a.sql", b"", "empty"),
        ("a.sql", "SELECT 1".encode("utf-16"), "UTF-16"),
        ("a.py", b"print(1)", "only .sql"),
    ],
)
def test_run_refuses(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_fails(run_cli("run", tmp_path / name, check=False), name, message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no command"),
        (["slq", "SELECT 1"], "unknown command 'slq'"),
        (["sql"], "needs a query"),
        (["sql", "SELECT", "1"], "in quotes"),
        (["sql", "SELECT 1", "--wrokers", "2"], "--wrokers: unknown option"),
        (["sql", "SELECT 1", "--workers"], "missing argument"),
        (["sql", "SELECT 1", "--format", "xml"], "xml"),
        (["sql", "SELECT 1", "--format", "parquet"], "-o"),
        (["sql", "SELECT 1", "-o", "out.xlsx"], "out.xlsx"),
        (["sql", "SELECT 1", "-o", "out.csv", "--format", "json"], "contradicts"),
        (["sql", "SELECT 1", "-o", "out.csv", "--explain"], "--explain"),
        (["sql", "SELECT 1", "--max-rows", "-1"], "whole number"),
        (["sql", "SELECT 1", "--max-rows", "1", "--format", "csv"], "LIMIT"),
    ],
)
def test_usage_errors(tmp_path, arguments, message):
    assert_fails(run_cli(*arguments, cwd=tmp_path, check=False), message, status=2)
    assert not list(tmp_path.iterdir())


def test_a_flag_overrides_its_variable():
    variables = {"GRIDFRAME_ENGINE": "mpi"}
    assert run_cli("sql", "SELECT 1", "--engine", "embedded", env=variables).stdout.endswith("(1 row)\n")
    assert_fails(run_cli("sql", "SELECT 1", "--threads", "many", check=False), "threads", "many")


@pytest.mark.parametrize("engine", LOCAL_ENGINES)
@pytest.mark.parametrize(
    ("query", "parts"),
    [
        ("SELECT * FROM 'absent.parquet'", ["absent.parquet"]),
        ("SELECT * FROM 'absent_*.parquet'", ["absent_*.parquet"]),
        ("SELECT * FROM 'cut.parquet'", ["cut.parquet"]),
        ("SELECT * FROM 'text.parquet'", ["text.parquet", "Parquet"]),
        ("SELECT * FROM 's3://bucket/a.parquet'", ["URL"]),
        ("SELECT * FROM trips", ["unknown table"]),
        ("SELECT 1 +\nFROM 'good.parquet'", ["line 2"]),
        ("SELECT amuont FROM 'good.parquet'", ["amuont", "did you mean", "amount"]),
        ("SELECT CAST(amount AS TINYINT) FROM 'good.parquet'", ["128"]),
    ],
)
def test_query_errors(tmp_path, engine, query, parts):
    pq.write_table(pa.table({"amount": range(129)}), tmp_path / "good.parquet", row_group_size=10)
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "good.parquet").read_bytes()[:-100])
    (tmp_path / "text.parquet").write_text("a,b\n1,2\n3,4\n5,6\n")
    result = run_cli(
        "sql", query, "--format=csv", "--block-rows=10", engine=engine, cwd=tmp_path, check=False
    )
    assert_fails(result, *parts)


READERS = {
    "out.parquet": lambda path: pq.read_table(path).to_pylist(),
    "out.CSV": lambda path: pyarrow.csv.read_csv(path).to_pylist(),
    "out.json": lambda path: strict_json(path.read_text()),
}


@pytest.mark.parametrize("name", READERS)
def test_output_file(tmp_path, numbers, engine, name):
    result = run_cli(
        "sql", f"SELECT n FROM {numbers} WHERE n % 100 = 0", "-o", name, engine=engine, cwd=tmp_path
    )
    assert result.stdout == ""
    assert READERS[name](tmp_path / name) == [{"n": n} for n in range(0, 300_000, 100)]
    assert os.listdir(tmp_path) == [name]


def test_a_query_may_replace_its_input(tmp_path, select_all):
    run_cli("sql", select_all(n=[1, 2, 3]) + " WHERE n > 1", "-o", tmp_path / "input.parquet")
    assert pq.read_table(tmp_path / "input.parquet").to_pydict() == {"n": [2, 3]}


@pytest.fixture(params=READERS)
def old_output(request, tmp_path):
    """A file that the test must leave as it is, and alone in its folder."""
    path = tmp_path / "out" / request.param
    path.parent.mkdir()
    path.write_text("old")
    yield path
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_a_late_error_keeps_the_old_file(numbers, old_output):
    query = f"SELECT CAST(n // 2340 AS TINYINT) FROM {numbers}"
    assert_fails(run_cli("sql", query, "-o", old_output, check=False), "128")


def test_a_failed_write_keeps_the_old_file(numbers, old_output):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    process = start("sql", f"SELECT sqrt(n) FROM {numbers}", "-o", old_output, preexec_fn=limit_file_size)
    _, message = process.communicate(timeout=60)
    assert process.returncode == 1
    assert b"too large" in message


def cpu_seconds_of_group(leader):
    ticks = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[3]) == leader and fields[0] != "Z":
            ticks.append(int(fields[11]) + int(fields[12]))
    return [tick / os.sysconf("SC_CLK_TCK") for tick in ticks]


@pytest.fixture
def start_busy():
    """Starts the CLI, and returns once it is well into its work."""
    started = []

    def launch(*arguments, **options):
        process = start(*arguments, **options)
        started.append(process)
        while sum(cpu_seconds_of_group(process.pid)) < 0.3:
            assert process.poll() is None
            time.sleep(0.02)
        return process

    yield launch
    for process in started:
        process.kill()
        process.wait()


def test_a_kill_keeps_the_old_file(start_busy, endless_query, old_output):
    process = start_busy("sql", endless_query, "-o", old_output)
    process.kill()
    assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize("engine", LOCAL_ENGINES)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_nothing(start_busy, tmp_path, endless_query, engine, stop):
    process = start_busy(
        "sql", endless_query, "-o", tmp_path / "out.csv", engine=engine, env={"TMPDIR": str(tmp_path)}
    )
    os.killpg(process.pid, stop)  # a terminal signals the whole group
    assert process.communicate(timeout=10) == (b"", b"")
    assert process.returncode == 128 + stop
    assert cpu_seconds_of_group(process.pid) == []
    assert not list(tmp_path.iterdir())


def test_ctrl_c_breaks_a_write_that_nobody_reads(numbers):
    with start("sql", f"SELECT n FROM {numbers}", "--format=csv") as process:
        assert process.stdout.read(4) == b"n\n0\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=10) == 130


@pytest.mark.parametrize("engine", LOCAL_ENGINES)
def test_a_closed_pipe_is_quiet(numbers, engine):
    with start("sql", f"SELECT n FROM {numbers}", "--format=csv", engine=engine) as process:
        assert process.stdout.readline() == b"n\n"
        process.stdout.close()
        assert (process.wait(timeout=10), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize("arguments", [["sql", "SELECT 1"], ["sql", "SELECT 1", "--explain"], ["functions"]])
def test_a_full_disk_is_an_error(arguments):
    with open("/dev/full", "w") as full:
        process = start(*arguments, stdout=full)
        assert b"No space left" in process.communicate(timeout=10)[1]
    assert process.returncode == 1


@pytest.mark.parametrize("engine", LOCAL_ENGINES)
def test_a_closed_standard_output_is_an_error(engine):
    process = start("sql", "SELECT 1", engine=engine, preexec_fn=lambda: os.close(1))
    assert b"cannot write the result" in process.communicate(timeout=10)[1]
    assert process.returncode == 1


def read_terminal(terminal, until=None):
    """What the terminal shows, up to a marker or else to the end of the program."""
    shown = b""
    while not (until and until in shown):
        assert select.select([terminal], [], [], 30)[0]
        try:
            shown += os.read(terminal, 4096)
        except OSError:
            break
    return shown


@pytest.fixture
def on_terminal():
    controller, device = pty.openpty()
    started = []

    def launch(*arguments):
        started.append(start(*arguments, stderr=device))
        os.close(device)
        return started[0], controller

    yield launch
    started[0].kill()
    started[0].wait()
    os.close(controller)


def test_the_progress_bar_is_drawn_and_cleared(on_terminal, endless_query):
    many_short_tasks = endless_query.replace("% 2", "% 30")
    process, terminal = on_terminal("sql", many_short_tasks, "--block-rows", 1000)
    assert b"% (" in read_terminal(terminal, until=b"tasks)")
    process.send_signal(signal.SIGINT)
    assert read_terminal(terminal).endswith(b"\r\x1b[K")
    assert process.wait(timeout=10) == 130


def test_a_quick_query_shows_no_progress_bar(on_terminal):
    process, terminal = on_terminal("sql", "SELECT 1")
    assert read_terminal(terminal) == b""
    assert process.wait(timeout=10) == 0
