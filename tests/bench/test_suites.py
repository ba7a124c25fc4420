"""Each suite runs on a little data, and gridframe's answers agree with the others'. Times are not judged."""

import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from bench.data.taxi import taxi_folder
from support import BUILD, ROOT, cli_environment


@pytest.mark.parametrize("suite", ["taxi", "groupby", "scale"])
def test_answers_agree(suite, tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "bench", suite, "--rows", "30000", "--repeats", "1", "--data", tmp_path],
        cwd=ROOT,
        env=cli_environment({"GRIDFRAME_BUILD": str(BUILD)}),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "The answers agree." in result.stdout
    assert "GATHERED" not in result.stdout


def test_taxi_files_have_the_layout_of_2023(tmp_path):
    files = sorted(taxi_folder(tmp_path, seed=1, rows=2000, small_pages=False).glob("yellow_*"))
    assert [pq.read_metadata(file).num_row_groups for file in files] == [1] * 12
    january, february = pq.read_table(files[0]), pq.read_table(files[1])
    assert january.shape == february.shape == (2000, 19)
    assert (january["passenger_count"].type, february["passenger_count"].type) == ("double", "int64")
    assert january["airport_fee"].null_count == february["Airport_fee"].null_count == 46
