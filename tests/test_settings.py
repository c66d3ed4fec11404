import pytest

from msdasr.errors import MsdasrError
from msdasr.settings import RESOURCES, read_settings


def test_every_shipped_file_reads():
    files = [*RESOURCES.glob("conf/*.toml"), *RESOURCES.glob("recipes/*/settings.toml")]
    assert len(files) >= 8
    for settings in map(read_settings, files):
        assert [entry.name for entry in settings.listed][:2] == ["hmm", "templates"]


def test_a_file_from_windows_builds_on_its_base(tmp_path):
    (tmp_path / "lexicon.txt").write_text("a A\n")
    (tmp_path / "my.toml").write_bytes(
        b'\xef\xbb\xbfbase = "paper"\r\nlexicon = "lexicon.txt"\r\n[Model]\r\nLeaves = 7\r\n'
    )
    settings = read_settings(tmp_path / "my")
    assert (settings.model.leaves, settings.model.gaussians) == (7, 5392 * 16)
    assert settings.lexicon == str(tmp_path / "lexicon.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[model]\nleafs = 3", "Did you mean 'model.leaves'"),
        ("gaussians = 3", "model.gaussians"),
        ('[front_end]\nkind = "mfc"', "Did you mean 'mfcc'"),
        ('[model]\nleaves = "many"', "whole number"),
        ("[model]\nleaves = 0", "above 0"),
        ("[model]\nleaves = inf", "whole number"),
        ("[model]\nleaves = 1e12", "limit"),
        ("[speaker]\ntau = nan", "cannot be nan"),
        ("[model]\nleaves: 3", "line 2"),
        ('base = "my"', "nested"),
        ('base = "minni"', "conf/mini"),
        ('[front_end]\nkind = "encoder"', "augment.words"),
        ("[scorers.hmm]\nweight = 0", "first scorer"),
        ('[scorers.more]\nstream = "hm"', "Did you mean 'hmm'"),
        ("[scorers.more]\nconf = 3", "a file in quotes"),
        ('scorers = "mfcc"', "is a section"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "my.toml").write_text(text)
    with pytest.raises(MsdasrError, match=message):
        read_settings(tmp_path / "my.toml")
