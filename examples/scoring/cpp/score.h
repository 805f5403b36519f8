#pragma once

#include <vector>

// Adds up a game. Each hit in a row raises the multiplier, and a round of zero resets it.
int score(const std::vector<int>& rounds);
