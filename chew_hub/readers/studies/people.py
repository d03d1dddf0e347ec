"""Who is who, in one study or among several."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from chew_hub.readers.studies.entry import Entry


def known_people(names: Sequence[str], subjects: Iterable[str]) -> list[str]:
    """`names`, in any letter case, as `subjects` spell them. Raises ValueError for one that is not there."""
    spelt = {subject.casefold(): subject for subject in subjects}
    if strangers := [name for name in names if name.casefold() not in spelt]:
        raise ValueError(
            f"the study has no person {strangers[0]!r}; it has {', '.join(sorted(spelt.values()))}"
        )
    return [spelt[name.casefold()] for name in names]


def with_people(entries: Sequence[Entry]) -> list[Entry]:
    """Each with its `person`.

    A subject's name holds within its own list or folder, so one that several use becomes `folder/name`.
    Among several folders without a list, each that holds recordings itself is a person.
    """
    sites = [entry.folder.resolve() for entry in entries]
    roots = {site for site, entry in zip(sites, entries, strict=True) if not entry.is_loose}
    personal = roots - {above for root in roots for above in root.parents} if len(roots) > 1 else set()
    people = [
        (site.parent, site.name)
        if site in personal and not (entry.line or entry.is_loose or "subject" in entry.cells)
        else (site, entry.cells.get("subject", ""))
        for site, entry in zip(sites, entries, strict=True)
    ]
    names = {person: person[1] for person in people if person[1]}
    while shared := {name for name, count in Counter(names.values()).items() if count > 1}:
        homes = {site for site, _ in names}
        top = Path(os.path.commonpath(homes))
        top = top.parent if top in homes else top
        for (site, subject), name in names.items():
            if name in shared:
                names[site, subject] = f"{site.relative_to(top).as_posix()}/{name}"
    return [replace(entry, person=names.get(own, "")) for entry, own in zip(entries, people, strict=True)]
