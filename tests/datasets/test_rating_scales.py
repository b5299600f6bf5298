import pytest

from tomdemo.datasets.ratings import read_ratings
from tomdemo.errors import RefusalError


def write_ratings(path, ratings_by_participant, note=""):
    rows = [
        f"case {index},a,{participant},{rating},{note}"
        for participant, ratings in ratings_by_participant.items()
        for index, rating in enumerate(ratings)
    ]
    path.write_text("\n".join(["case,option,participant,rating,note", *rows]))
    return path


@pytest.mark.parametrize(
    ("second_ratings", "expected"), [([70, 0.8, 40, 10], r'Line 7 .* "0\.8"'), ([6, 2, 4, 1], 'Line 6 .* "6"')]
)
def test_mixed_scales_are_refused_unless_one_is_stated(tmp_path, second_ratings, expected):
    path = write_ratings(tmp_path / "ratings.csv", {"p1": [90, 15, 55, 30], "p2": second_ratings})
    with pytest.raises(RefusalError, match=expected):
        read_ratings(path)
    assert read_ratings(path, scale=(0, 100)).rows.rating.tolist()[4:] == second_ratings


def test_long_unused_cell_is_read(tmp_path):
    path = write_ratings(tmp_path / "ratings.csv", {"p1": [90, 15]}, note="x" * 200_000)
    assert read_ratings(path).rows.rating.tolist() == [90, 15]
