"""What people, editors and operating systems do to files."""

import re
import shutil
import unicodedata

TEXT = (".txt", ".vtt", ".json", ".jsonl", ".stm", ".rttm", ".yaml")
ODD_FOLDER = "my [data]*: 会议, #1 %d?"

SAVED = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank lines around": lambda text: f"\n \n{text}\n\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no last line end": str.rstrip,
}


def decomposed(name):
    return unicodedata.normalize("NFD", name)


def decimal_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text)


def cut_off(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    return path


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def fingerprint(folder):
    """Changes if anything is written below `folder`, even a file that is removed again."""
    return {path: path.lstat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def _copied(folder, scratch):
    return shutil.copytree(folder, scratch / folder.name)


def _from_windows(folder, scratch):
    for file in files_in(folder := _copied(folder, scratch)):
        if file.suffix in TEXT:
            file.write_bytes(SAVED["bom"](SAVED["crlf"](file.read_text("utf-8"))).encode())
    return folder


def _in_capitals(folder, scratch):
    for file in files_in(folder := _copied(folder, scratch)):
        file.rename(file.with_suffix(file.suffix.upper()))
    return folder


def _littered(folder, scratch):
    folder = _copied(folder, scratch)
    for file in files_in(folder):
        for name in (f"._{file.name}", ".DS_Store", "Thumbs.db"):
            file.with_name(name).write_bytes(b"\0\5\x16\7")
    shutil.copytree(folder, scratch / "__MACOSX").rename(folder / "__MACOSX")
    return folder


def _with_linked_parts(folder, scratch):
    (linked := scratch / folder.name).mkdir()
    for entry in folder.iterdir():
        (linked / entry.name).symlink_to(entry)
    return linked


def _with_linked_files(folder, scratch):
    """As DVC and the Hugging Face hub keep them."""
    return shutil.copytree(
        folder,
        scratch / folder.name,
        copy_function=lambda old, new: (scratch / new).symlink_to(old),
    )


# Each takes a clean folder and an empty one, and gives the same data in another state.
STORED = {
    "odd path": lambda folder, scratch: _copied(folder, scratch / decomposed(f"é {ODD_FOLDER}")),
    "from windows": _from_windows,
    "capitals": _in_capitals,
    "litter": _littered,
    "linked parts": _with_linked_parts,
    "linked files": _with_linked_files,
}
