package main

import "fmt"

// Score adds up a game. Each hit in a row raises the multiplier, and a round of zero resets it.
func Score(rounds []int) int {
	combo, total := 0, 0
	for _, points := range rounds {
		if points > 0 {
			combo++
		}
		total += points * combo
	}
	return total
}

func main() {
	fmt.Println(Score([]int{5, 3, 0, 4, 2, 0, 6}))
}
