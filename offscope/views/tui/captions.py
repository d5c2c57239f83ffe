"""What is said about a listing: its title, and why it is empty."""

from offscope.names.text import counted
from offscope.views.tui.listing import Listing


def title(listing: Listing, paired: bool) -> str:
    sheet = listing.sheet
    if sheet.needs_a_filter:
        found = f'  {counted(listing.shown, sheet.noun)} for "{listing.query.text}"'
        return sheet.title + found if listing.query.text else sheet.title
    notes = [_amount(listing), listing.label]
    if listing.changes_only:
        notes.append("changes only")
    elif paired and listing.total and not (listing.label or sheet.changes or sheet.lists_findings):
        notes.append("none changed")
    if listing.used_only:
        notes.append("used only")
    if listing.grouping and listing.grouping != sheet.grouped:
        notes.append(f"by {listing.grouping}")
    if listing.column_order:
        notes.append(f"sorted by {listing.column_order.words(sheet)}")
    elif listing.sorting != sheet.sortings[0]:
        notes.append(f"sorted by {listing.sorting}")
    if listing.query.text:
        # A label can be long, and must not push the filter out of sight.
        notes.insert(1 if listing.label else len(notes), f"filter: {listing.query.text}")
    return f"{listing.kind.title}  {' · '.join(filter(None, notes))}".rstrip()


def _amount(listing: Listing) -> str:
    total = listing.total
    if listing.sheet.lists_findings:
        return ""
    if listing.shown != total:
        return f"{listing.shown:,} of {total:,}"
    # A finding counts a name once, though several files may have it.
    if listing.label and (names := listing.distinct_names) < total:
        return f"{total:,} rows of {counted(names, 'name')}"
    return f"{total:,}"


def why_empty(listing: Listing) -> list[str]:
    """What is the case, and then what can be done about it."""
    sheet, text, noun = listing.sheet, listing.query.text, listing.sheet.noun
    if not listing.total or (sheet.needs_a_filter and not text):
        return sheet.empty.split("\n")
    if listing.query.error:
        return [listing.query.error]
    if listing.matching:  # Only "changes only" hides them.
        return [_none_changed(listing), "Unchanged rows are hidden; c shows them all."]
    if sheet.needs_a_filter:
        return [f'No name in any file matches "{text}".', "A ~ in front of it forgives typos."]
    if text:
        used = " that a consumer needs" if listing.used_only else ""
        return [
            f'No {noun}{used} matches "{text}".',
            "f searches all tabs, and Esc clears the filter.",
            "A ~ in front of it forgives typos.",
        ]
    return [f"No consumer needs any of these {noun}s.", "U shows them all, and u adds consumers."]


def _none_changed(listing: Listing) -> str:
    is_one = listing.matching == 1
    conditions = []
    if listing.query.text:
        conditions.append(f'that {"matches" if is_one else "match"} "{listing.query.text}"')
    if listing.used_only:
        conditions.append("that consumers need")
    noun, which = listing.sheet.noun, " and ".join(conditions)
    rows = " ".join(
        filter(None, (f"one {noun}" if is_one else counted(listing.matching, noun), which))
    )
    return f"The {rows} did not change." if is_one else f"None of the {rows} changed."
