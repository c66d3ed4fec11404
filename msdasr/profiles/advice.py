"""Whether the other size of Whisper would serve a voice better, judged by the untaught model on its sentences."""

from msdasr.models import DEFAULT, LARGE
from msdasr.profiles.profile import Profile
from msdasr.profiles.trials import MAX_SENTENCES, word_errors

SENTENCE_WORDS, LEAST_WORDS = 4, 20  # in one; and in all
HARD, EASY = 0.25, 0.03  # word error rates
TRY_LARGE = (
    "The model 'large' would probably write this voice's sentences with fewer mistakes. It takes about four times as"
    " long, and downloads 1.6 GB."
)
TRY_DEFAULT = "This voice is easy to write down. The model 'encoder' would probably do as well, four times as fast."


def advice(profile: Profile) -> str:
    """Empty if there is none. A listed phrase counts only once the profile is tuned, since dictating it costs time."""
    manifest = profile.manifest
    sentences = [
        item
        for item in manifest.teaching
        if len(item.text.split()) >= SENTENCE_WORDS and item.id not in manifest.suspects and not item.said
        if manifest.adapter or item.shown not in manifest.by_text
    ][-MAX_SENTENCES:]
    words = sum(len(item.text.split()) for item in sentences)
    if manifest.model not in (DEFAULT, LARGE) or words < LEAST_WORDS:
        return ""
    rate = sum(word_errors(item.shown, profile.voice.dictated_untaught(item.id)) for item in sentences) / words
    return TRY_LARGE * (rate >= HARD) if manifest.model == DEFAULT else TRY_DEFAULT * (rate <= EASY)
