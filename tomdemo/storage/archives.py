"""The zip format that transfers runs between installations: `manifest.json`, `runs/ID.json` and `media/NAME`."""

import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import ValidationError

from tomdemo.errors import RefusalError
from tomdemo.files import replace_atomically
from tomdemo.media_markers import add_unsaved_file
from tomdemo.records.run import Run
from tomdemo.records.session import Manifest

MAX_TOTAL_BYTES = 10 * 10**9
"""The limit on an archive's uncompressed size."""
MAX_RECORD_BYTES = 500 * 10**6
"""The limit on the uncompressed size of the entries outside `media/`."""


def write_archive(output_path: Path, manifest: Manifest, runs: Iterable[Run], media_paths: Mapping[str, Path]) -> None:
    """`media_paths` maps each name under `media/` to the file that has its content."""
    with replace_atomically(output_path) as temporary_path, ZipFile(temporary_path, "w", ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", manifest.model_dump_json(indent=1))
        for run in runs:
            archive.writestr(f"runs/{run.id}.json", run.model_dump_json())
        for name, path in sorted(media_paths.items()):
            archive.write(path, f"media/{name}")


def read_manifest(path: Path) -> Manifest:
    return read_archive(path, ())[0]


def read_archive(path: Path, selected_ids: Collection[str] | None = None) -> tuple[Manifest, list[Run]]:
    """Return the manifest and the validated records: all of them, or those whose id is in `selected_ids`."""
    with _open_archive(path) as archive:
        manifest = Manifest.model_validate_json(archive.read("manifest.json"))
        run_ids = list(
            dict.fromkeys(entry.id for entry in manifest.runs if selected_ids is None or entry.id in selected_ids)
        )
        runs = [Run.model_validate_json(archive.read(f"runs/{run_id}.json")) for run_id in run_ids]
        if [run.id for run in runs] != run_ids:
            raise BadZipFile
    return manifest, runs


def list_archived_media(path: Path) -> set[str]:
    with _open_archive(path) as archive:
        return {name.removeprefix("media/") for name in archive.namelist() if name.startswith("media/")}


def read_archived_media(path: Path, name: str) -> bytes:
    with _open_archive(path) as archive:
        return archive.read(f"media/{name}")


def extract_media(path: Path, names: Collection[str], media_directory: Path) -> None:
    """Extract all of `names` into `media_directory`, or none if one is damaged. No file is overwritten."""
    with TemporaryDirectory(".partial", dir=media_directory) as directory:
        with _open_archive(path) as archive:
            for name in names:
                with archive.open(f"media/{name}") as source, Path(directory, name).open("wb") as target:
                    shutil.copyfileobj(source, target)
        for name in names:
            add_unsaved_file(Path(directory, name), media_directory / name)


@contextmanager
def _open_archive(path: Path) -> Iterator[ZipFile]:
    """Check the size limits, and report an error in the block as a damaged archive."""
    try:
        with ZipFile(path) as archive:
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
            record_bytes = sum(size for name, size in sizes.items() if not name.startswith("media/"))
            if sum(sizes.values()) > MAX_TOTAL_BYTES or record_bytes > MAX_RECORD_BYTES:
                limits = f"{MAX_TOTAL_BYTES // 10**9} GB, or {MAX_RECORD_BYTES // 10**6} MB of records"
                raise RefusalError(f"{path.name} unpacks to more than the limit of {limits}.")
            yield archive
    except BadZipFile, KeyError, zlib.error, EOFError, RuntimeError:
        raise RefusalError(f"{path.name} is not a tomdemo archive, or is damaged.") from None
    except ValidationError:
        raise RefusalError(f"{path.name} is damaged, or is from a newer release of tomdemo.") from None
