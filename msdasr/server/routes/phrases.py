"""A profile's list of phrases."""

from fastapi import APIRouter

from msdasr.errors import MsdasrError
from msdasr.profiles import lines
from msdasr.profiles.inputs import everyday
from msdasr.server import views
from msdasr.server.dependencies import TheProfile, TheServed, View
from msdasr.text.paste import columns
from msdasr.text.phrases import Phrase, parse_cells

SHOWN_CELLS = 3

router = APIRouter(prefix="/api")


@router.post("/profiles/{profile}/phrases/preview")
def preview_phrases(given: views.Paste, mine: TheProfile) -> views.Preview:
    """What a paste would add. Of several columns, one has to be chosen first."""
    found = columns(given.text) or [[]]
    choices = [[cell for _, cell in cells[:SHOWN_CELLS]] for cells in found] if found[1:] else []
    if choices and given.column is None:
        return views.Preview(columns=choices, lines=[])
    if (column := given.column or 0) >= len(found):
        raise MsdasrError(f"There is no column {column}. They count from 0 to {len(found) - 1}.")
    manifest, read = mine.manifest, mine.reader
    examined = lines.examine(parse_cells(found[column]), manifest.by_text, read)
    alike: dict[str, dict[str, None]] = {}
    for group in lines.same_sounding([*manifest.phrases, *(x.phrase for x in examined if x.status == "new")], read):
        for text in group:
            alike.setdefault(text, {}).update(dict.fromkeys(other for other in group[:10] if other != text))
    shown = [views.LineView.of(line, read, alike.get(line.phrase.text, ())) for line in examined]
    return views.Preview(columns=choices, lines=shown)


@router.post("/profiles/{profile}/phrases")
def add_phrases(given: views.PhraseList, served: TheServed, view: View) -> views.ProfileView:
    """A line that cannot be added is named in ``left_out``, and the others are added."""
    phrases = [item if isinstance(item, str) else Phrase(item.text, tuple(item.said)) for item in given.phrases]
    change, found = served.profile.add_phrases(phrases)
    return view(served, change, [line for line in found if line.status != "new"])


@router.patch("/profiles/{profile}/phrases/{phrase}")
def edit_phrase(phrase: str, given: views.PhraseChanges, served: TheServed, view: View) -> views.ProfileView:
    """It keeps its id and its recordings."""
    return view(served, served.profile.edit_phrase(phrase, text=given.text, said=given.said))


@router.post("/profiles/{profile}/phrases/remove")
def remove_phrases(given: views.Ids, served: TheServed, view: View) -> views.ProfileView:
    """Their recordings stay."""
    return view(served, served.profile.remove_phrases(given.ids))


@router.delete("/profiles/{profile}/phrases")
def remove_phrase(text: str, served: TheServed, view: View) -> views.ProfileView:
    """Its recordings stay."""
    return view(served, served.profile.remove_phrases([text]))


@router.get("/everyday")
def everyday_phrases() -> list[str]:
    return everyday()
