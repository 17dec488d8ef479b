"""Tables as R writes them: the names of the rows are never a feature, and never shift the headings."""

import json

import numpy as np
import pytest

from sgdlaws import InputError, fit
from sgdlaws.cli import main
from sgdlaws.data.delimited import read_delimited
from sgdlaws.data.options import Options

VALUES = np.random.default_rng(0).standard_normal((9, 3)).round(4).tolist()
COUNTED, DRAWN = range(1, 10), [40, 2, 17, 5, 33, 8, 21, 3, 12]
NAMES = {
    "counted": COUNTED,
    "filtered": sorted(DRAWN),
    "sorted": [3, 9, 1, 4, 8, 2, 7, 5, 6],
    "words": [f"s{n}" for n in DRAWN],
}


def written(names=COUNTED, sep=" ", quote='"', dec=".", header=("a", "b", "y")):
    """As by `write.table`. `write.csv` and `write.csv2` start the header with a blank cell."""
    lines = [[f"{quote}{heading}{quote}" for heading in header]] if header else []
    for name, row in zip(names, VALUES, strict=True):
        lines.append([f"{quote}{name}{quote}", *(str(value).replace(".", dec) for value in row)])
    return "".join(sep.join(line) + "\n" for line in lines)


def read(content, **options):
    table = read_delimited("data", content.encode(), Options(**options))
    return table.names, table.features.tolist()


@pytest.mark.parametrize("header", [("a", "b", "y"), ("", "a", "b", "y")], ids=["table", "csv"])
@pytest.mark.parametrize("quote", ['"', ""], ids=["quoted", "bare"])
@pytest.mark.parametrize(("sep", "dec"), [" .", " ,", "\t.", "\t,", ",.", ";,"])
def test_every_way_that_r_writes_gives_the_same_table(sep, dec, quote, header):
    for names in NAMES.values():
        assert read(written(names, sep, quote, dec, header)) == (("a", "b", "y"), VALUES)


@pytest.mark.parametrize(
    "content",
    [
        written(DRAWN),
        written([1, 1.1, 2, 3, 3.1, 3.2, 5, 8, 9]),
        written([f"sample {n}" for n in DRAWN]),
        written([f"sample {n}" for n in DRAWN], "\t", ""),
        written(DRAWN, header=()),
        written(header=(2001, 2002, 2003)),
        written(quote="", header=(0, 1, 2)),
        "Run 3\n\n" + written(),
    ],
    ids=["drawn", "resampled", "spaces", "bare spaces", "no header", "years", "numbered", "title"],
)
def test_harder_row_names_are_left_out_too(content):
    assert read(content)[1] == VALUES


def test_one_column_keeps_its_heading():
    assert read('"a"\n"7" 0.5\n"3" 1.5\n') == (("a",), [[0.5], [1.5]])


@pytest.mark.parametrize("target", ["y", "3", "-1"])
def test_the_command_gives_the_result_of_the_clean_table(tmp_path, capsys, target):
    (tmp_path / "r.txt").write_text(written())
    np.savetxt(tmp_path / "clean.csv", VALUES, "%g", ",", header="a,b,y", comments="")
    results = []
    for name in ("r.txt", "clean.csv"):
        assert main(["fit", str(tmp_path / name), "--target", target, "--json"]) == 0
        results.append(json.loads(capsys.readouterr().out))
    assert "taken for its name" in results[0]["notes"].pop(0)
    assert results[0] == results[1]


SHORT = "row 1 has 3 cells, but the rows under it have 4; pass --row-names if"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (written([n / 8 for n in DRAWN], quote=""), SHORT),
        (written(DRAWN, quote=""), SHORT),
        (written([1, 1, 2, 2, 3, 3, 4, 4, 5], quote=""), SHORT),
        (written(["cat", "dog", "eel"] * 3), SHORT),
        (written(sep=",", quote="", header=("step", "a", "b")), SHORT),
        (written(sep=",", quote="", header=("a", "b", "c", "")), SHORT),
        (written(header=("a", "b")), "row 1 has 2 cells, but the rows under it have 4; give every"),
        (written().replace(f" {VALUES[2][1]}", ""), "row 4, column 3: the row has 2 cells after its name"),
        (written().replace('"3"', '"3" 1'), "row 4, column 4: the row has 4 cells after its name"),
        (written().replace(f"{VALUES[0][1]}", "NA"), r'row 2, column 2 \(b\): the value is missing \("NA"'),
        (written().replace(f"{VALUES[0][1]}", "x"), r'row 2, column 2 \(b\): "x" is not a number'),
        ('"a","b","y"\n"1",0.5,2,\n"2",1.5,7,\n', r"row 2, column 3 \(y\): the value is missing"),
        (written([*range(1, 9), "Sum"]), 'row 10, its name: "Sum" marks a summary'),
    ],
    ids=lambda value: value[:12],
)
def test_a_table_that_may_be_ragged_is_refused_with_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("header", [("a", "b", "y"), ("who", "a", "b", "y"), ()])
def test_an_option_says_that_the_rows_have_names(header):
    assert read(written(DRAWN, quote="", header=header), row_names=True)[1] == VALUES


def test_a_first_column_in_quotes_for_its_decimal_comma_is_data():
    assert read('"1,5",2,3\n"2,5",4,1\n')[1] == [[1.5, 2, 3], [2.5, 4, 1]]


def test_row_numbers_that_were_read_back_are_dropped_or_pointed_out(tmp_path):
    def fitted(heading, names):
        (tmp_path / "data").write_text(written(names, ",", "", header=(heading, "a", "b", "y")))
        return fit(tmp_path / "data", "y")

    for heading in ("Unnamed: 0", "...1", "Row.names"):
        assert fitted(heading, [0, 1, 2] * 3).columns == ("a", "b")
    assert any("in X. If it only names the rows" in note for note in fitted("X", DRAWN).notes)
