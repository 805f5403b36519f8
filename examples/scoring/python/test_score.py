from score import score


def test_score() -> None:
    assert score([5, 3, 0, 4, 2, 0, 6]) == 25
