#!/usr/bin/env python3
"""Download Mini LibriSpeech's train-clean-5 (5 hours, 333 MB, CC BY 4.0), check it, and unpack it for --typical."""

import argparse
import hashlib
import http.client
import shutil
import sys
import tarfile
import tempfile
import urllib.request
from pathlib import Path

PART = "train-clean-5"
URL = f"https://www.openslr.org/resources/31/{PART}.tar.gz"
MD5 = "5df7d4e78065366204ca6845bb08f490"  # the checksum that OpenSLR publishes


def fetch(folder: Path, url: str, md5: str) -> Path:
    """Return the corpus's folder, which exists only once it is whole."""
    corpus = folder / "LibriSpeech"
    if (corpus / PART).is_dir():
        return corpus / PART
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
        archive = Path(scratch, "archive.tar.gz")
        print(f"Downloading {url}", file=sys.stderr)
        with urllib.request.urlopen(url, timeout=60) as response, archive.open("w+b") as file:
            shutil.copyfileobj(response, file)
            file.seek(0)
            found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
        if found != md5:
            raise ValueError(f"its MD5 checksum is {found}, not {md5}")
        with tarfile.open(archive) as tar:
            tar.extractall(scratch, filter="data")
        corpus.mkdir(exist_ok=True)
        for item in sorted(Path(scratch, "LibriSpeech").iterdir(), key=Path.is_dir):  # the licence before the audio
            item.replace(corpus / item.name)
    return corpus / PART


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put LibriSpeech/")
    parser.add_argument("--url", default=URL, help="a mirror, or file:///path for an archive that you have")
    args = parser.parse_args(argv)
    try:
        print(fetch(args.folder, args.url, MD5))
    except (OSError, ValueError, tarfile.TarError, http.client.HTTPException) as error:
        print(f"Could not fetch {args.url}: {error}. Try again, or pass a mirror with --url.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
