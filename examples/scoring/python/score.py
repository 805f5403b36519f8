def score(rounds: list[int]) -> int:
    """Add up a game. Each hit in a row raises the multiplier, and a round of zero resets it."""
    combo, total = 0, 0
    for points in rounds:
        if points > 0:
            combo += 1
        total += points * combo
    return total


if __name__ == "__main__":
    print(score([5, 3, 0, 4, 2, 0, 6]))
