from peer.decode import Search, best_search


def test_kaldi_gets_its_best_scale_and_the_narrowest_beam_within_a_point():
    def wer(search):
        return {0.1: 31.0, 0.05: 30.0}[search.acoustic_scale] + 0.4 * max(0, 10 - search.beam)

    assert best_search(wer, [Search(13, 0.1), Search(12, 0.05)]) == Search(8, 0.05)
