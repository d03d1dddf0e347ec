"""Label files as each program writes them."""

import pandas as pd
import pytest

from chew_hub.readers.labels.files import label_file_beside, read_labels

LABELS = ((1.25, 1.5, "chew"), (2.0, 2.75, "chew"), (4.0, 5.0, "swallow"))


def lines(pattern, header=""):
    rows = (
        pattern.format(
            n=n, a=a, b=b, d=b - a, A=round(a * 1000), B=round(b * 1000), D=round((b - a) * 1000), x=x
        )
        for n, (a, b, x) in enumerate(LABELS, 1)
    )
    return header + "".join(f"{row}\n" for row in rows)


def elan(tiers, slots, media=""):
    order = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="{name}"' + ("/>" if ms is None else f' TIME_VALUE="{ms}"/>')
        for name, ms in slots.items()
    )
    body = f"<TIME_ORDER>{order}</TIME_ORDER>" + "".join(f"<TIER>{''.join(tier)}</TIER>" for tier in tiers)
    return f"<ANNOTATION_DOCUMENT><HEADER>{media}</HEADER>{body}</ANNOTATION_DOCUMENT>"


def mark(name, value, *places):
    kind = "ALIGNABLE" if len(places) == 2 else "REF"
    where = 'TIME_SLOT_REF1="{}" TIME_SLOT_REF2="{}"' if len(places) == 2 else 'ANNOTATION_REF="{}"'
    return (
        f'<ANNOTATION><{kind}_ANNOTATION ANNOTATION_ID="{name}" {where.format(*places)}>'
        f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{kind}_ANNOTATION></ANNOTATION>"
    )


BORIS = "Observation id,Time offset (s),Subject,Behavior,Behavior type,"
PRAAT = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
PRAAT += '0\n6\n<exists>\n1\n"IntervalTier"\n"bouchée"\n0\n6\n4\n0\n1.25\n""\n'
FILES = {
    "elan ms.txt": lines("jaw\t01\t{A}\t{B}\t{D}\t{x}"),
    "elan ms without duration.txt": lines("jaw\t\t{A}\t{B}\t{x}"),
    "elan ms with a number for the person.txt": lines("jaw\t7\t{A}\t{B}\t{x}"),
    "elan both.txt": lines("jaw\t\t{a}\t{A}\t{b}\t{B}\t{d}\t{D}\t{x}\tlunch.eaf"),
    "elan clock and ms.txt": lines("jaw\t00:00:0{a}\t{A}\t00:00:0{b}\t{B}\t{x}"),
    "elan tiers.csv": "Begin Time - msec,End Time - msec,jaw,throat\n"
    "1250,1500,chew,\n2000,2750,chew,\n4000,5000,,swallow\n",
    "raven.txt": lines(
        "{n}\tWaveform 1\t1\t{a}\t{b}\t0.0\t8000.0\t{x}\n{n}\tSpectrogram 1\t2\t{a}\t{b}\t0.0\t8000.0\t{x}",
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tSound\n",
    ),
    "boris.csv": lines("o,0,,{x},START,{a}\no,0,,{x},STOP,{b}", f"{BORIS}Time\n"),
    "boris 7.tsv": lines(
        "{a}\ta.wav\t{x}\tSTART\n{b}\ta.wav\t{x}\tSTOP",
        "Observation id\to\t\t\nTime offset (s)\t0.0\t\t\n\nTime\tMedia file path\tBehavior\tStatus\n",
    ),
    "boris aggregated.csv": lines(
        "o,0,P1,{x},STATE,{a},{b},{d},,",
        f"{BORIS}Start (s),Stop (s),Duration (s),Comment start,Comment stop\n",
    ),
    "prefixed.csv": lines("{x};{A};{B}", "label;label_start_ms;label_end_ms\n"),
    "durations.tsv": lines("{a}\t{d}\t{x}", "onset\tduration\ttrial_type\n"),
    "titled.txt": lines("{a}\t{b}\t{x}", "Visit\t2\n"),
    "short.TextGrid": lines('{a}\n{b}\n"{x}"', PRAAT),
}


@pytest.mark.parametrize("name", FILES)
def test_each_program_gives_each_label_once(tmp_path, name):
    (tmp_path / name).write_text(FILES[name], "utf-16" if name.endswith("Grid") else "utf-8")
    assert read_labels(tmp_path / name, duration_s=6) == LABELS


def test_a_workbook_beside_its_recording(tmp_path):
    pd.DataFrame(LABELS, columns=["Start", "End", "Label"]).to_excel(tmp_path / "a.labels.xlsx", index=False)
    assert read_labels(label_file_beside(tmp_path / "a.csv.gz")) == LABELS


def test_whole_seconds_after_a_name_are_not_milliseconds(tmp_path):
    (tmp_path / "a.csv").write_text("P1,0,90,soup\nP1,90,180,bread\n")
    assert read_labels(tmp_path / "a.csv", duration_s=180) == ((0, 90, "soup"), (90, 180, "bread"))


def test_boris_times_are_the_medias_whatever_overlaps(tmp_path):
    events = ["meal,START,11", "chew,START,12", "sip,POINT,13", "meal,STOP,14", "chew,STOP,15"]
    (tmp_path / "a.csv").write_text(f"{BORIS}Time\n" + "".join(f"o,10,,{event}\n" for event in events))
    assert read_labels(tmp_path / "a.csv") == ((1, 4, "meal"), (2, 5, "chew"), (3, 3, "sip"))


def test_elan_counts_from_the_recordings_own_origin(tmp_path):
    media = "".join(
        f'<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/study/{name}" MIME_TYPE="{kind}" TIME_ORIGIN="{ms}"/>'
        for name, kind, ms in [
            ("film.mp4", "video/mp4", 9000),
            ("a.wav", "audio/x-wav", 500),
            ("b%201.wav", "audio/x-wav", 2000),
        ]
    )
    (path := tmp_path / "a.eaf").write_text(
        elan([[mark("a1", "chew", "s", "e")]], {"s": 1000, "e": 1500}, media)
    )
    assert [read_labels(path, name)[0].start for name in ("b 1.wav", "film.mp4", "renamed.wav")] == [
        3,
        10,
        1.5,
    ]


def test_elans_dependent_tiers(tmp_path):
    tiers = [
        [mark("g", "left", "c1")],
        [mark("c1", "", "p"), mark("c2", "right", "p")],
        [mark("p", "", "s", "e")],
        [mark("t1", "bite", "s", "m"), mark("t2", "swallow", "m", "e")],
    ]
    (tmp_path / "a.eaf").write_text(elan(tiers, {"s": 1000, "m": None, "e": 3000}))
    assert read_labels(tmp_path / "a.eaf") == (
        (1, 2, "bite"),
        (1, 2, "left"),
        (2, 3, "right"),
        (2, 3, "swallow"),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines("{a}\t{b}\t{x}", "0.5\t0.75\t\n"), "line 1"),
        (lines("{a}\t{b}\t{x}", "0.5\t0.75\n"), "line 1"),
        (lines("{a}\t{b}\t{x}", "O.5\t0.75\tchew\n"), "line 1"),
        (lines("{a},{b},{x}", ",0.75,chew\n"), "line 1"),
        (f"{BORIS}Time\no,0,,chew,START,1\no,0,,chew,STOP,2\no,0,,chew,START,3\n", "line 4.*without a STOP"),
        (lines("o{n},0,,{x},POINT,{a}", f"{BORIS}Time\n"), "3 values of observation id"),
    ],
)
def test_no_row_is_dropped_without_a_word(tmp_path, text, cause):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_labels(tmp_path / "a.txt")
