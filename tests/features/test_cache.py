import os
import shutil

import numpy as np
from tiny_whisper import write_whisper
from voices import said

from msdasr.audio.samples import write_wav
from msdasr.corpus.records import Utterance
from msdasr.features.cache import FeatureCache, audio_digest
from msdasr.features.front_end import FrontEnd


def test_audio_is_known_by_its_content_not_its_name_or_date(tmp_path):
    one, other = Utterance("a", tmp_path / "a.wav"), Utterance("b", tmp_path / "b.wav")
    write_wav(one.path, said("water"))
    shutil.copy2(one.path, other.path)
    assert audio_digest(one) == audio_digest(other)
    write_wav(other.path, said("water")[::-1])
    os.utime(other.path, ns=(0, one.path.stat().st_mtime_ns))
    assert audio_digest(one) != audio_digest(other)


def test_an_entry_is_made_again_when_the_weights_change_or_it_is_cut_short(tmp_path):
    write_whisper(tmp_path)
    cache, front_end, made = FeatureCache(tmp_path / "cache"), FrontEnd("encoder", encoder=str(tmp_path)), []

    def fetch():
        return cache.fetch("test", "audio", [front_end], lambda: made.append(1) or ({"x": [np.ones((99, 2))]}, None))[0]

    path = fetch()["x"].path
    assert (fetch()["x"].path, len(made)) == (path, 1)
    path.write_bytes(path.read_bytes()[:-8])
    assert (fetch()["x"]().sum(), len(made)) == (198, 2)
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"1234")
    assert (fetch()["x"].path != path, len(made)) == (True, 3)


def test_a_recording_is_analysed_where_nothing_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert FeatureCache(tmp_path / "file").clip("digest", [FrontEnd()], lambda: said("water")).has_speech
