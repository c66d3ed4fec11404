from pathlib import Path

import pytest
from voices import PHRASES, room, said, wav

from msdasr import Profile
from msdasr.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(command.split()) == status
        return "".join(capsys.readouterr())

    return run


def record(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data if isinstance(data, bytes) else wav(data))


def test_a_folder_named_by_what_was_said(run):
    record({"in/Water.wav": said("water"), "in/Water 2.wav": said("water", 1), "in/Call Mum/1.wav": said("call mum")})
    record({"in/quiet.wav": room(1), "in/broken.wav": b""})
    Path("words").write_text("two\ntoo\nsip\nship\nZorblat\n")
    notes = run("adapt in -o ann --model mfcc --words words --wait 4")
    profile = Profile("ann")
    assert profile.phrases == ["two", "too", "sip", "ship", "Zorblat", "Call Mum", "Water"]
    assert (len(profile.recordings), profile.manifest.wait) == (3, 4)
    for expected in ("no speech", "0 bytes", "2 recorded, 5 only typed", "two = too", "sip / ship", "zorblat ("):
        assert expected in notes
    assert notes.count("Not in the lexicon") == 1
    assert run("prompts --profile ann -n 1").startswith("Zorblat\n")


def test_a_second_run_adds_and_loses_nothing(run):
    record({f"{at}.wav": said(text) for at, text in enumerate(PHRASES)})
    Path("clips.tsv").write_text("path\ttext\n" + "".join(f"{at}.wav\t{PHRASES[at]}\n" for at in (4, 0, 1, 2, 3)))
    run("adapt clips.tsv -o ann --model mfcc --num-words 2")
    first = Profile("ann").recordings
    assert Profile("ann").phrases == [PHRASES[4], PHRASES[0]]
    notes = run("adapt clips.tsv -o ann --num-words 9 --nj 2")
    assert "only 5 of the 9" in notes and "count once: 2" in notes
    run("adapt -o ann --model mfcc")
    assert Profile("ann").recordings[:2] == first and len(Profile("ann").recordings) == 5


def test_fifty_copies_of_one_clip_give_a_simpler_transform(run):
    record({f"in/yes {at}.wav": said("yes") for at in range(50)})
    assert "simpler" in run("adapt in -o ann --model mfcc")


def test_input_that_cannot_be_used_makes_no_profile(run):
    record({"quiet/yes.wav": room(1), "good/yes.wav": said("yes")})
    for arguments, message in [
        ("quiet -o ann --model mfcc", "nothing was learned"),
        ("good -o ann --model nonesuch", "Unknown model"),
        ("good -o ann --model mfcc --wait 99", "cannot be 99"),
        ("good -o good --model mfcc", "other files"),
        ("-o ann --model mfcc", "no profile"),
    ]:
        assert message in run(f"adapt {arguments}", status=1)
        assert not Path("ann").exists()


def test_prompts_come_from_the_users_list_or_the_built_in_one(run):
    assert len(set(run("prompts").splitlines())) == 10
    Path("words").write_text("Oh!\nSwitch off the TV\n")
    assert run("prompts --words words -n 3").splitlines()[:2] == ["Switch off the TV", "Oh!"]


def test_a_number_in_a_files_name_is_settled_by_the_phrases_or_named(run):
    record({f"in/channel {n}.wav": said(f"channel {n}") for n in (4, 5)} | {"in/Volume +.wav": said("volume plus")})
    Path("words").write_text("Channel 4\nChannel 5\n")
    assert "read as" not in run("adapt in -o ann --model mfcc --words words")
    assert [item.shown for item in Profile("ann").recordings] == ["Volume +", "Channel 4", "Channel 5"]
    assert "'channel 4', 'channel 5' are read as takes of 'channel'" in run("adapt in -o ben --model mfcc")


def test_a_recorders_own_name_is_no_text(run):
    names = ["New Recording", "ZOOM0001", "Audio Track", "PTT-20250104-WA0001", "Voice 002", "20250104_101500"]
    record({f"bad/{name}.wav": b"" for name in names})
    assert run("adapt bad -o ann --model mfcc", status=1).count("not named by what was said") == len(names)
    record({"in/no copy.wav": said("no"), "in/stop.qta": said("stop"), "in/track.wav": said("track")})
    run("adapt in -o ann --model mfcc")
    assert Profile("ann").phrases == ["no", "stop", "track"]
