#undef NDEBUG
#include <cassert>

#include "score.h"

int main() {
    int got = score({5, 3, 0, 4, 2, 0, 6});
    assert(got == 25);
}
