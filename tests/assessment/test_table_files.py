from dataclasses import replace

import numpy as np
import pytest

from msdasr.assessment import features, write_features
from msdasr.errors import MsdasrError


def read(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    return features(tmp_path / "table.csv")


@pytest.mark.parametrize("name", ["features.tsv", "features.csv"])
def test_round_trip_keeps_values_and_conditions(table, tmp_path, name):
    table = replace(table, speakers=(replace(table.speakers[0], name="=1+1"), *table.speakers[1:]))
    write_features(table, tmp_path / name)
    header, first, *_ = (tmp_path / name).read_text().replace(",", "\t").splitlines()
    assert (len(header.split("\t")), first[:5]) == (30, "'=1+1")
    back = features(tmp_path / name)
    assert (back.feature_set, back.values.tolist()) == ("handcrafted", table.values.tolist())
    assert [(s.name, s.group, s.conditions) for s in back.speakers] == [
        (s.name, s.group, s.conditions) for s in table.speakers
    ]


def test_a_speakers_rows_become_one_and_only_measurements_are_features(tmp_path):
    table = read(tmp_path, ";File;start;Speaker;Group;sex;F0[1]\n0;a.wav;0;s;AoS;f;1,5\n1;b.wav;3;s;;f;2,5\n")
    assert (table.names, table.values.tolist(), table.groups.tolist()) == (("f0[1]",), [[2]], ["apraxia"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speaker,x\na,1\nb,inf\n", "csv:3: x is 'inf'"),
        ("speaker,x\na,1\n,2\n", "csv:3: has no speaker"),
        ("speaker,group,x\na,p,1\na,q,2\n", "more than one group"),
        ("speaker,file\na,a.wav\n", "neither a 'path' column"),
        ("speaker,x\na,600 Hz\n", "csv:2: x is '600 Hz'"),
        ("speaker;x;y\na;1,693;0.5\n", "csv:2: mixes commas and points"),
        ("speaker,x\na,1\nTotal,1\n", "csv:3: is a row of totals"),
        ("speaker,x\n", "no rows"),
        ("who,x\na,1\n", "no column named speaker"),
    ],
)
def test_unusable_tables(tmp_path, text, message):
    with pytest.raises(MsdasrError, match=message):
        read(tmp_path, text)


def test_a_users_labels_keep_their_spelling_and_are_matched_without_case(tmp_path):
    table = read(tmp_path, "speaker,group,x\na,PD,1\nb,PD,2\nc,Control,3\nd,CONTROL,4\n")
    assert table.group_sizes("control") == {"Control": 2, "PD": 2}


@pytest.mark.parametrize("gap", ["NaN", "NA", "--undefined--", ""])
def test_a_gap_is_a_missing_value(tmp_path, gap):
    table = read(tmp_path, f"speaker,x,y\na,1,{gap}\nb,2,{gap}\nb,{gap},5\nc,{gap},{gap}\n")
    np.testing.assert_array_equal(table.values, [[1, np.nan], [2, 5]])
    assert list(table.refused) == ["c"] and "1 of 4 values, in y" in table.missing_note()
    write_features(table, tmp_path / "again.tsv")
    np.testing.assert_array_equal(features(tmp_path / "again.tsv").values, table.values)


def test_age_and_sex_are_conditions_and_features_only_when_asked_for(tmp_path):
    write_features(read(tmp_path, "speaker,Age,Sex,x\na,61,F,1\nb,NA,male,2\n"), tmp_path / "again.tsv")
    table = features(tmp_path / "again.tsv")
    assert table.names == ("x",)
    np.testing.assert_array_equal(table.with_age_and_sex().values, [[1, 61, 0], [2, np.nan, 1]])
