import pytest

from exactca import InputError
from exactca.formats.tables import SUFFIXES, format_table, read_table, require_format, write_table

AWKWARD = [
    *("a,b", "a;b", "a|b", "a b", "a\tb", "two\nlines", '"', 'say "hi"', "'", "é漢"),
    *("=1+1", "'=1+1", "@SUM(A1)", "-2+f(1)", "--version", "-1", "007", "*", "[x]", "# c"),
    *("50%", "a&b", "\\", "a\\", "{-}{-}", "$x_1^2$", "<br>", "`x`", "---", "~"),
]


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    return read_table(tmp_path / name)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("width", [1, 3])
def test_any_text_comes_back(tmp_path, suffix, width):
    for text in [*AWKWARD, ""]:
        header = [f"{text}{i}" for i in range(width)]
        rows = [[text] * width, ["x", "", text][:width], [text, "y", ""][:width]]
        write_table(header, rows, tmp_path / f"t{suffix}")
        table = read_table(tmp_path / f"t{suffix}")
        assert (table.header, table.rows) == (header, rows)


def test_text_is_not_run_or_typeset():
    row = [["=A1", "-v", "a|_b_", "5% & --x"]]
    assert format_table("abcd", row, ".csv").endswith('\'=A1,-v,"a|_b_",5% & --x\n')
    assert r"| a\|\_b\_ |" in format_table("abcd", row, ".md")
    assert r"a\textbar{}\_b\_ & 5\% \& {-}{-}x \\" in format_table("abcd", row, ".tex")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffa,b,c\r\n1,2,3\r\n4,5,6",
        "a;b;c\n1;2;3\n;;\n4;5;6\n",
        "sep=;\na;b;c\n1;2;3\n4;5;6\n",
        'a, b, c\n"1", 2 ,3\n\n4,5,6\n',
        "My suite,,,,\n,,,,\na,b,c,,\n1,2,3,,\n4,5,6,,\n",
        ",a,b,c\n,1,2,3\n,4,5,6\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    table = read(tmp_path, "t.csv", text)
    assert (table.header, table.rows) == (["a", "b", "c"], [["1", "2", "3"], ["4", "5", "6"]])


@pytest.mark.parametrize(
    "text",
    [
        '[{"a": 1, "b": true}, {"b": null, "a": 2.50}]',
        '[["a", "b"], [1, true], ["2.50", null]]',
        '[[{"key": "a", "value": 1}, {"key": "b", "value": true}], [{"key": "a", "value": 2.50}]]',
    ],
)
def test_json_shapes(tmp_path, text):
    table = read(tmp_path, "t.json", text)
    assert (table.header, table.rows) == (["a", "b"], [["1", "true"], ["2.50", ""]])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "", "holds no table"),
        ("t.csv", "a,b\n1,2\n3\n4,5\n", "line 3: 1 cell"),
        ("t.csv", 'a,b\n1,2\n3,"4\n5,6\n', "line 3.*quote"),
        ("t.json", "[[1,", "not valid JSON"),
        ("t.json", '{"status": "none"}', "holds no rows"),
        ("t.json", "[1, 2]", "row 1"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv"):
        require_format(tmp_path / "t.xlsx")
