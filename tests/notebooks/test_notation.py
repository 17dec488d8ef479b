"""No two quantities look alike as they are displayed."""

from collections import Counter

from sgdlaws.derivations.display import notation

ROWS = notation().markdown.splitlines()[2:]


def test_no_two_quantities_share_a_symbol_or_a_name():
    for column in (1, 2):
        counts = Counter(row.split("|")[column] for row in ROWS)
        assert [entry for entry, count in counts.items() if count > 1] == []
