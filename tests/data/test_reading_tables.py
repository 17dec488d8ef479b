"""Tables as people save them give the same numbers, or a message with the row and the column."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgdlaws import InputError
from sgdlaws.data import limits
from sgdlaws.data.delimited import read_delimited
from sgdlaws.data.options import Options

PLAIN = "Größe,depth,y\n1.5,-2,0.25\n1234.5,4,7\n-0.125,3e-2,9\n"
VALUES = [[1.5, -2, 0.25], [1234.5, 4, 7], [-0.125, 0.03, 9]]
GERMAN = PLAIN.replace(",", ";").replace(".", ",")
BODY = PLAIN.split("\n", 1)[1]
FRAME = pd.DataFrame(VALUES, columns=["Größe", "depth", "y"])


def read(content, **options):
    return read_delimited(
        "data", content.encode() if isinstance(content, str) else content, Options(**options)
    )


SAVED = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "aligned": "# " + PLAIN.replace(",", "   "),
    "spaces after commas": PLAIN.replace(",", ", "),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\u202f234"),
    "thousands commas": PLAIN.replace("1234.5", '"1,234.5"'),
    "typographic minus": PLAIN.replace("-2", "−2"),
    "title": "Run 3, March\n\n" + PLAIN,
    "padded title": "Run 3;;\n;;\n" + GERMAN,
    "long title": "One, two, three, and four\n" + PLAIN,
    "title with quotes": '"Best" run\n' + PLAIN,
    "sep line": "sep=;\r\n" + GERMAN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "blank rows": PLAIN.replace("\n", "\n\n,,\n"),
    "trailing delimiters": PLAIN.replace("\n", ",\n"),
    "blank first column": "," + PLAIN.replace("\n", "\n,"),
    "quotes": FRAME.to_csv(index=False, quoting=1),
    "pandas index": FRAME.to_csv(),
    "pandas index of two levels": FRAME.set_axis(
        pd.MultiIndex.from_tuples([(7, 1), (7, 2), (3, 1)])
    ).to_csv(),
    "pandas index and spaces": FRAME.to_csv(sep=" "),
    "pandas index with no label": FRAME.to_csv(index_label=False),
    "pandas text index": FRAME.set_axis(["a", "b", "c"]).to_csv(),
    **{
        name: PLAIN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_table(content):
    table = read(content, target="Y")
    assert (table.names, table.target) == (("Größe", "depth"), "y")
    assert np.column_stack([table.features, table.labels]).tolist() == VALUES


@pytest.mark.parametrize(
    "content", [BODY, "A title\n" + BODY, pd.DataFrame(VALUES).to_csv(), "0,1,y\n" + BODY]
)
def test_no_row_is_lost_or_gained_without_names(content):
    assert read(content).features.tolist() == VALUES


FAULTS = [
    (PLAIN.replace(",4,", ",,"), r"row 3, column 2 \(depth\): the value is missing"),
    ("Title\n\n" + PLAIN.replace(",4,", ",NaN,"), r"row 5, column 2 \(depth\): the value is missing"),
    (BODY.replace("-2", "NA"), "row 1, column 2: the value is missing"),
    (PLAIN.replace("-2", "x"), r'row 2, column 2 \(depth\): "x" is not a number.*--drop depth'),
    (PLAIN.replace(",4,", ",1_000,"), "row 3, column 2 .* not a number"),
    (PLAIN.replace(",4,", ",-inf,"), "row 3, column 2 .* past the limit"),
    (PLAIN.replace(",4,", ",1e999,"), "row 3, column 2 .* past the limit"),
    (PLAIN.replace(",4,", ","), "row 3, column 3: the row has 2 cells"),
    (PLAIN.replace(",4,", ",4,5,"), "row 3, column 4: the row has 4 cells"),
    (PLAIN.replace(",4,", ',"4,'), "row 3 has a stray quote"),
    (GERMAN.replace(";", ","), "row 1 has 3 cells, but the rows under it have"),
    (GERMAN.replace(";4;", ";4.5;"), "row 3, column 2 .* does not fit the table's decimal comma"),
    (GERMAN.replace(";4;", ";4.500;"), "row 3, column 2 .* could be 4.5 or 4500"),
    (PLAIN.replace(",4,", ',"4,500",'), "row 3, column 2 .* could be 4500 or 4.5"),
    ("a;b\n7;1,234\n8;2,500\n", r'row 2, column 2 \(b\): "1,234" could be 1234 or 1.234; pass --decimal'),
    (BODY.replace("-2,0", "2o,0"), "row 1, column 2: this row could be a header or data"),
    ("400,410,420\n" + BODY, "row 1, column 1: this row could be a header or data"),
    ("x\n1,5\n2,25\n3,5\n", "row 2, column 1: 1,5 could be two numbers or one"),
    (PLAIN.replace("y\n", "y\nm,m,kg\n"), "row 2, column 1: this row and row 1 both look like the header"),
    (",a,b\n0,1,5\n1,2,3\n2,4,4\nTotal,7,12\n", "row 5, column 1: .* marks a summary"),
    ("", "is empty"),
    ("a,b\n", "has no numbers"),
    (b"\x01\x00\x00\x07\x00\x00", "is not text"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS)
def test_a_doubt_is_refused_with_its_place(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("a;b\n7;1,234\n", {"decimal": "comma"}, [[7, 1.234]]),
        ("a;b\n7;1,234\n", {"decimal": "point"}, [[7, 1234]]),
        ("400,410,420\n" + BODY, {"header": True}, VALUES),
        ("400,410,420\n" + BODY, {"header": False}, [[400, 410, 420], *VALUES]),
        ("one, two, three\n" + PLAIN, {"skip_rows": 1}, VALUES),
        ("x\n1,5\n2,25\n", {"delimiter": "semicolon"}, [[1.5], [2.25]]),
        ("x\n1,5\n2,25\n", {"delimiter": "comma"}, [[1, 5], [2, 25]]),
        ("p;q;r;x\na;b;c;1,5\nd;;f;2,5\n", {"drop": ["P,2", "r"]}, [[1.5], [2.5]]),
        ("how,x\nmean,1.5\nmax,2.5\nmean,4\n", {"drop": "how"}, [[1.5], [2.5], [4]]),
        (",a\n5,1\n3,2\n", {"keep": 1}, [[5, 1], [3, 2]]),
    ],
)
def test_an_option_settles_a_doubt(content, options, values):
    assert read(content, **options).features.tolist() == values


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ_ratio", "FORMAT"])
def test_a_heading_that_starts_like_a_binary_file_is_a_heading(name):
    table = read(f"{name},y\n1.5,2\n")
    assert (table.names, table.notes) == ((name, "y"), ())


def test_spaces_may_separate_decimal_commas():
    assert read(FRAME.to_csv(index=False, sep=" ", decimal=",")).features.tolist() == VALUES


def test_control_characters_between_cells_need_the_encoding():
    content = PLAIN.replace("Größe", "size").replace(",", "\x01")
    with pytest.raises(InputError, match="pass --encoding"):
        read(content, delimiter="\x01")
    assert read(content, delimiter="\x01", encoding="utf-8").features.tolist() == VALUES


def test_another_code_page_can_be_named():
    assert read("вес,y\n1.5,2\n".encode("cp1251"), encoding="cp1251").names == ("вес", "y")


@pytest.mark.parametrize(("target", "labels"), [("y", 3), ("Y", 4), (" B ", 5), ("2", 2), (1, 1), ("-1", 5)])
def test_a_column_goes_by_name_or_number(target, labels):
    table = read("a,a,y,Y,b\n1,2,3,4,5\n", target=target)
    assert table.labels.tolist() == [labels]
    assert len(set(table.names)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "a"}, "names the columns 1, 2; give a number"),
        ({"target": "lable"}, "did you mean label"),
        ({"target": 0}, "count from 1 to 3"),
        ({"target": "label", "drop": 3}, "is the target"),
        ({"encoding": "zlib"}, "must be a text encoding"),
    ],
)
def test_a_wrong_option_is_explained(options, message):
    with pytest.raises(InputError, match=message):
        read("a,a,label\n1,2,3\n", **options)


@pytest.mark.parametrize("row", ["1," * 5000, "1,5;" * 5000, "1.2345678901," * 20000, "1," * 10**6])
def test_a_very_wide_table_is_refused(row):
    with pytest.raises(InputError, match="past the limit"):
        read(f"{row}\n" * 3)


def test_a_very_long_table_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 8)
    with pytest.raises(InputError, match="past the limit of 8 values"):
        read(PLAIN)


def test_the_widest_table_may_have_spaces_in_its_names():
    saved = io.StringIO()
    np.savetxt(
        saved, np.full((3, 4096), 0.5), "%g", ",", header=",".join(f"the unit {n}" for n in range(4096))
    )
    assert read(saved.getvalue()).names[::4095] == ("the unit 0", "the unit 4095")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*',,;\t \n\n\n"#.-a', "1", "23", "0.5", "NA", "sep=", "\r"]), max_size=30))
def test_any_text_is_read_or_refused(pieces):
    try:
        table = read("".join(pieces))
    except InputError:
        return
    assert np.isfinite(table.features).all()
    assert table.features.shape[1] == len(table.names)
