/// Adds up a game. Each hit in a row raises the multiplier, and a round of zero resets it.
fn score(rounds: &[i32]) -> i32 {
    let (mut combo, mut total) = (0, 0);
    for &points in rounds {
        if points > 0 {
            combo += 1;
        }
        total += points * combo;
    }
    total
}

fn main() {
    println!("{}", score(&[5, 3, 0, 4, 2, 0, 6]));
}

#[test]
fn test_score() {
    let got = score(&[5, 3, 0, 4, 2, 0, 6]);
    assert_eq!(got, 25);
}
