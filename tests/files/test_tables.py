import pytest

from finevents import BadInputError
from finevents.files.tables import read_rows


def test_rows_come_trimmed_with_their_lines(tmp_path):
    path = tmp_path / "list.csv"
    path.write_bytes(
        "股票列表\r\n\r\nCode; Short Name\r\n009901 ; 松屿电气\r\n;\r\n7\r\n".encode("gbk")
    )
    assert list(read_rows(path, ["code", "short_name"])) == [
        (4, {"code": "009901", "short_name": "松屿电气"}),
        (6, {"code": "7", "short_name": ""}),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b\n1,2\n", "list.csv:1: no header with code, name"),
        ("code,name,name\n", "list.csv:1: two columns are named name"),
        ("code,name\n1,a,b\n", "list.csv:2: 3 cells under 2 columns"),
        (None, "list.csv: No such file"),
    ],
)
def test_a_fault_names_its_place(tmp_path, content, cause):
    if content:
        (tmp_path / "list.csv").write_text(content)
    with pytest.raises(BadInputError, match=cause):
        list(read_rows(tmp_path / "list.csv", ["code", "name"]))
