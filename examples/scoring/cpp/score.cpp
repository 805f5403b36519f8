#include "score.h"

int score(const std::vector<int>& rounds) {
    int combo = 0, total = 0;
    for (int points : rounds) {
        if (points > 0) {
            combo++;
        }
        total += points * combo;
    }
    return total;
}
