#include <cstdio>

#include "score.h"

int main() {
    std::printf("%d\n", score({5, 3, 0, 4, 2, 0, 6}));
}
