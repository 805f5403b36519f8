package main

import "testing"

func TestScore(t *testing.T) {
	if got := Score([]int{5, 3, 0, 4, 2, 0, 6}); got != 25 {
		t.Errorf("Score = %d, want 25", got)
	}
}
