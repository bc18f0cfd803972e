"""`python -m demo_words FIRST SECOND` prints the edit distance."""

import sys

from demo_words import edit_distance

print(edit_distance(*sys.argv[1:]))
