/** Adds up a game. Each hit in a row raises the multiplier, and a round of zero resets it. */
export function score(rounds: number[]): number {
  let combo = 0, total = 0;
  for (const points of rounds) {
    if (points > 0) {
      combo++;
    }
    total += points * combo;
  }
  return total;
}

if (import.meta.main) {
  console.log(score([5, 3, 0, 4, 2, 0, 6]));
}
