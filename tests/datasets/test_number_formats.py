import pytest

from tomdemo.datasets.predictions import read_predictions
from tomdemo.datasets.ratings import read_ratings
from tomdemo.errors import RefusalError


def write_values(tmp_path, cells, header="prediction"):
    """`cells` has the rows' values, separated by "|"."""
    path = tmp_path / "values.csv"
    rows = [f"case {index};a;{cell}" for index, cell in enumerate(cells.split("|"))]
    path.write_text("\n".join([f"case;option;{header}", *rows]), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,200|0.5", [1200, 0.5]),
        ("1,200|0,5", [1.2, 0.5]),
        ("1,200|0,125", [1.2, 0.125]),
        ("1,200|2,500,000|12,34,567", [1200, 2_500_000, 1_234_567]),
        ("−1,200|3,400.5", [-1200, 3400.5]),
        ("1.200|3.400,5", [1200, 3400.5]),
        ("1 200|3\u202f400,5|5'600.5|7\xa0800", [1200, 3400.5, 5600.5, 7800]),
        ("1.200|2.500", [1.2, 2.5]),
        ("33.333|100", [33.333, 100]),
        ("0,5|0.25|1,200e3|1e−2", [0.5, 0.25, 1200, 0.01]),
        ("1,200 %|0.5%", [12, 0.005]),
    ],
)
def test_decimal_mark_is_inferred_from_the_other_numbers(tmp_path, cells, expected):
    assert read_predictions(write_values(tmp_path, cells)).rows.prediction.tolist() == expected


def test_decimal_mark_of_the_column_overrides_that_of_the_table(tmp_path):
    path = write_values(tmp_path, "1,200;1,200|0.5;0,5", "first;second")
    assert read_predictions(path).rows.prediction.tolist() == [1200, 1.2, 0.5, 0.5]
    path = write_values(tmp_path, "1,200;0.5|3;4", "first;second")
    assert read_predictions(path).rows.prediction.tolist() == [1200, 0.5, 3, 4]


@pytest.mark.parametrize("cells", ["1,200", "1,234|7", "1,200|0.5|0,5", "1.234|950", "1.200|80"])
def test_ambiguous_separator_is_refused(tmp_path, cells):
    with pytest.raises(RefusalError, match=f'Line 2 .* "{cells[:5]}", whose separator may mark thousands or decimals'):
        read_predictions(write_values(tmp_path, cells))


def test_stated_scale_decides_only_if_it_excludes_thousands(tmp_path):
    path = write_values(tmp_path, "4,500|6,000|999", "rating")
    assert read_ratings(path, (1, 7), [999]).rows.rating.dropna().tolist() == [4.5, 6]
    for scale, missing in [(None, [999]), ((0, 9000), [999]), ((1, 7), [999, 6000])]:
        with pytest.raises(RefusalError, match="thousands or decimals"):
            read_ratings(path, scale, missing)


def test_grouped_missing_value_code_is_missing(tmp_path):
    path = write_values(tmp_path, "4.5|9,999", "rating")
    assert read_ratings(path, (0, 10), [9999]).rows.rating.dropna().tolist() == [4.5]
